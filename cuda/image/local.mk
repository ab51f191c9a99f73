cuda_libgcv_la_SOURCES += \
  cuda/image/colour.c \
  cuda/image/colour.h \
  cuda/image/convert-cpu.c \
  cuda/image/convert.h \
  cuda/image/converter.c \
  cuda/image/converter.h \
  cuda/image/downscale-cpu.c \
  cuda/image/downscaler.c \
  cuda/image/downscaler.h \
  cuda/image/exposure.c \
  cuda/image/exposure.h \
  cuda/image/formats.h \
  cuda/image/frame.c \
  cuda/image/frame.h \
  cuda/image/mask.c \
  cuda/image/mask.h \
  cuda/image/matrix.h \
  cuda/image/meter-cpu.c \
  cuda/image/meter.h \
  cuda/image/pixel.h \
  cuda/image/plane.h \
  cuda/image/rows.c \
  cuda/image/rows.h \
  cuda/image/snapshot.c \
  cuda/image/snapshot.h \
  cuda/image/stages.c \
  cuda/image/stages.h \
  cuda/image/taps-cpu.h \
  cuda/image/taps.c \
  cuda/image/taps.h \
  cuda/image/warp-cpu.c \
  cuda/image/warp.h \
  cuda/image/warper.c \
  cuda/image/warper.h \
  cuda/image/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/image/convert.cu \
  cuda/image/meter.cu \
  cuda/image/downscale.cu \
  cuda/image/warp.cu
endif
