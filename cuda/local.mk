noinst_LTLIBRARIES += cuda/libgcv.la
cuda_libgcv_la_LIBADD = $(GLIB_LIBS) $(CUDA_LIBS) $(LIBM)
cuda_libgcv_la_SOURCES = \
  cuda/arena.c cuda/arena.h \
  cuda/array.c cuda/array.h \
  cuda/colour.h \
  cuda/common.c cuda/common.h \
  cuda/context.c cuda/context.h cuda/context-private.h \
  cuda/device.c cuda/device.h cuda/device-private.h \
  cuda/frame.c cuda/frame.h cuda/pixel.h \
  cuda/snapshot.c cuda/snapshot.h \
  cuda/workers.c cuda/workers.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/device-cuda.c cuda/device-cuda.h \
  cuda/launch.cuh \
  cuda/queue.c cuda/queue.h \
  cuda/transfer.cu \
  cuda/warp.cuh
endif

include cuda/draw/local.mk

include cuda/flip/local.mk

include cuda/match/local.mk

include cuda/saliency/local.mk

include cuda/sift/local.mk

include cuda/superpixel/local.mk
