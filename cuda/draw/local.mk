cuda_libgcv_la_SOURCES += \
  cuda/draw/composite-cpu.c \
  cuda/draw/composite.h \
  cuda/draw/draw.c \
  cuda/draw/draw.h \
  cuda/draw/layer.h \
  cuda/draw/magma.c \
  cuda/draw/stages.c \
  cuda/draw/stages.h \
  cuda/draw/stroke-cpu.c \
  cuda/draw/stroke.h \
  cuda/draw/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/draw/composite.cu \
  cuda/draw/stroke.cu
endif
