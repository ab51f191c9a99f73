cuda_libgcv_la_SOURCES += \
  cuda/flip/aligner.c \
  cuda/flip/aligner.h \
  cuda/flip/composite-cpu.c \
  cuda/flip/composite.h \
  cuda/flip/curves.c \
  cuda/flip/filter-cpu.c \
  cuda/flip/flip.c \
  cuda/flip/flip.h \
  cuda/flip/hdr-cpu.c \
  cuda/flip/hdr.h \
  cuda/flip/metric.h \
  cuda/flip/params.h \
  cuda/flip/path.c \
  cuda/flip/path.h \
  cuda/flip/pool-cpu.c \
  cuda/flip/pool.h \
  cuda/flip/power.h \
  cuda/flip/scaler.c \
  cuda/flip/scaler.h \
  cuda/flip/stages.c \
  cuda/flip/stages.h \
  cuda/flip/taps.c \
  cuda/flip/taps.h \
  cuda/flip/thumbnail-cpu.c \
  cuda/flip/thumbnail.h \
  cuda/flip/window-cpu.c \
  cuda/flip/window.h \
  cuda/flip/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/flip/composite.cu \
  cuda/flip/convolve.cuh \
  cuda/flip/filter.cu \
  cuda/flip/hdr.cu \
  cuda/flip/pool.cuh \
  cuda/flip/read.cuh \
  cuda/flip/thumbnail.cu \
  cuda/flip/window.cu
endif
