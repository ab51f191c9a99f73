cuda_libgcv_la_SOURCES += \
  cuda/draw/composite.h \
  cuda/draw/layer.h \
  cuda/draw/magma.c \
  cuda/draw/painter.c cuda/draw/painter.h \
  cuda/draw/stages.h cuda/draw/stages-cpu.c \
  cuda/draw/stroke.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += cuda/draw/stages-cuda.cu
endif
