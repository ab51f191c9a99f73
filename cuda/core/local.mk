cuda_libgcv_la_SOURCES += \
  cuda/core/arena.c \
  cuda/core/arena.h \
  cuda/core/array.c \
  cuda/core/array.h \
  cuda/core/common.c \
  cuda/core/common.h \
  cuda/core/device-private.h \
  cuda/core/device.c \
  cuda/core/device.h \
  cuda/core/queue.c \
  cuda/core/queue.h \
  cuda/core/stream-private.h \
  cuda/core/stream.c \
  cuda/core/stream.h \
  cuda/core/workers.c \
  cuda/core/workers.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/core/copy.cu \
  cuda/core/device-cuda.c \
  cuda/core/device-cuda.h \
  cuda/core/launch.cuh \
  cuda/core/reduce.cuh
endif
