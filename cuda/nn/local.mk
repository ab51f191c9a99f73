cuda_libgcv_la_SOURCES += \
  cuda/nn/half.h \
  cuda/nn/model.c \
  cuda/nn/model.h \
  cuda/nn/network-cpu.c \
  cuda/nn/network.c \
  cuda/nn/network.h \
  cuda/nn/safetensors.c \
  cuda/nn/safetensors.h \
  cuda/nn/stages.h \
  cuda/nn/work.h

if HAVE_CUDNN
cuda_libgcv_la_SOURCES += \
  cuda/nn/convolution-cudnn.c \
  cuda/nn/convolution-cudnn.h \
  cuda/nn/cudnn-loader.c \
  cuda/nn/cudnn-loader.h \
  cuda/nn/network-cudnn.c \
  cuda/nn/stem.cu
endif
