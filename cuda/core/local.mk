cuda_libgcv_la_SOURCES += \
  cuda/core/admission.c \
  cuda/core/admission.h \
  cuda/core/arena.c \
  cuda/core/arena.h \
  cuda/core/array.c \
  cuda/core/array.h \
  cuda/core/common.c \
  cuda/core/common.h \
  cuda/core/device-cpu.c \
  cuda/core/device-private.h \
  cuda/core/device.c \
  cuda/core/device.h \
  cuda/core/error.c \
  cuda/core/error.h \
  cuda/core/stream-private.h \
  cuda/core/stream.c \
  cuda/core/stream.h \
  cuda/core/threads.c \
  cuda/core/threads.h \
  cuda/core/transfer.c \
  cuda/core/transfer.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/core/copy.cu \
  cuda/core/device-cuda.c \
  cuda/core/device-cuda.h \
  cuda/core/graph.c \
  cuda/core/graph.h \
  cuda/core/kernel-probe.cu \
  cuda/core/kernel-probe.h \
  cuda/core/launch.cuh \
  cuda/core/mma.cuh \
  cuda/core/recording.c \
  cuda/core/recording.h \
  cuda/core/reduce.cuh \
  cuda/core/stream-cuda.c \
  cuda/core/stream-cuda.h
endif
