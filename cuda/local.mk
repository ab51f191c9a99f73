noinst_LTLIBRARIES += cuda/libgcv.la
cuda_libgcv_la_LIBADD = $(BASE_LIBS) $(CUDA_LIBS) $(LIBM)
cuda_libgcv_la_SOURCES =

include cuda/core/local.mk
include cuda/draw/local.mk
include cuda/flip/local.mk
include cuda/image/local.mk
include cuda/match/local.mk
include cuda/motion/local.mk
include cuda/nn/local.mk
include cuda/saliency/local.mk
include cuda/sift/local.mk
include cuda/superpixel/local.mk
