cuda_libgcv_la_SOURCES += \
  cuda/saliency/attention.h cuda/saliency/crop.c cuda/saliency/regions.c cuda/saliency/winners.c \
  cuda/saliency/channels.h \
  cuda/saliency/foveate.c cuda/saliency/foveate.h \
  cuda/saliency/gaze.c cuda/saliency/gaze.h \
  cuda/saliency/half.h \
  cuda/saliency/itti.c cuda/saliency/itti.h \
  cuda/saliency/maps-cpu.c cuda/saliency/maps.h \
  cuda/saliency/network-cpu.c cuda/saliency/network.h \
  cuda/saliency/params.c cuda/saliency/params.h \
  cuda/saliency/plane.h \
  cuda/saliency/pyramids-cpu.c cuda/saliency/pyramids.h \
  cuda/saliency/rows-cpu.h \
  cuda/saliency/safetensors.c cuda/saliency/safetensors.h \
  cuda/saliency/saliency.c cuda/saliency/saliency.h \
  cuda/saliency/shrink.c cuda/saliency/shrink.h \
  cuda/saliency/taps.c cuda/saliency/taps.h \
  cuda/saliency/temporal-cpu.c cuda/saliency/temporal.h \
  cuda/saliency/weights.c cuda/saliency/weights.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/saliency/foveate-cuda.cu \
  cuda/saliency/maps.cu \
  cuda/saliency/pyramids.cu cuda/saliency/pyramids-cuda.h \
  cuda/saliency/ranges.cuh \
  cuda/saliency/shrink-cuda.cu \
  cuda/saliency/sources.cu \
  cuda/saliency/temporal.cu
endif

if HAVE_CUDNN
cuda_libgcv_la_SOURCES += \
  cuda/saliency/convolution.c cuda/saliency/convolution.h \
  cuda/saliency/cudnn-loader.c cuda/saliency/cudnn-loader.h \
  cuda/saliency/network-cudnn.c \
  cuda/saliency/network-ends.cu
endif

EXTRA_DIST += cuda/saliency/gaze.safetensors training/train_gaze.py
BUILT_SOURCES += cuda/saliency/gaze.inc
CLEANFILES += cuda/saliency/gaze.inc

# The built-in weights, as a list of bytes.
cuda/saliency/gaze.inc: $(srcdir)/cuda/saliency/gaze.safetensors
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< | $(SED) 's/[0-9][0-9]*/&,/g' > $@.tmp && mv $@.tmp $@

# BUILT_SOURCES only serves the targets all, check and install. With the prefix, Automake does not
# take this for a rule that replaces its own.
$(builddir)/cuda/saliency/weights.lo: cuda/saliency/gaze.inc
