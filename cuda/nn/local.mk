cuda_libgcv_la_SOURCES += \
  cuda/nn/half.h \
  cuda/nn/safetensors.c \
  cuda/nn/safetensors.h

if HAVE_CUDNN
cuda_libgcv_la_SOURCES += \
  cuda/nn/convolution-cudnn.c \
  cuda/nn/convolution-cudnn.h \
  cuda/nn/cudnn-loader.c \
  cuda/nn/cudnn-loader.h
endif
