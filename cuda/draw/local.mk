cuda_libgcv_la_SOURCES += \
  cuda/draw/composite.h \
  cuda/draw/draw.c \
  cuda/draw/draw.h \
  cuda/draw/layer.h \
  cuda/draw/magma.c \
  cuda/draw/stages-cpu.c \
  cuda/draw/stages.h \
  cuda/draw/stroke.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/draw/stages-cuda.cu
endif
