cuda_libgcv_la_SOURCES += \
  cuda/saliency/attention/attention.h \
  cuda/saliency/attention/regions.c \
  cuda/saliency/attention/winners.c \
  cuda/saliency/crop/bars-cpu.c \
  cuda/saliency/crop/bars.h \
  cuda/saliency/crop/profile.c \
  cuda/saliency/crop/profile.h \
  cuda/saliency/crop/subject.c \
  cuda/saliency/crop/subject.h \
  cuda/saliency/crop/window.c \
  cuda/saliency/crop/window.h \
  cuda/saliency/foveate-cpu.c \
  cuda/saliency/foveate.h \
  cuda/saliency/foveator.c \
  cuda/saliency/foveator.h \
  cuda/saliency/gaze/cues-cpu.c \
  cuda/saliency/gaze/cues.h \
  cuda/saliency/gaze/gaze.c \
  cuda/saliency/gaze/gaze.h \
  cuda/saliency/gaze/head-cpu.c \
  cuda/saliency/gaze/head.h \
  cuda/saliency/gaze/stages.c \
  cuda/saliency/gaze/stages.h \
  cuda/saliency/gaze/weights.c \
  cuda/saliency/gaze/weights.h \
  cuda/saliency/gaze/work.h \
  cuda/saliency/itti/channels.h \
  cuda/saliency/itti/itti.c \
  cuda/saliency/itti/itti.h \
  cuda/saliency/itti/maps-cpu.c \
  cuda/saliency/itti/maps.h \
  cuda/saliency/itti/pyramids-cpu.c \
  cuda/saliency/itti/stages.c \
  cuda/saliency/itti/stages.h \
  cuda/saliency/itti/work.h \
  cuda/saliency/params.c \
  cuda/saliency/params.h \
  cuda/saliency/saliency.c \
  cuda/saliency/saliency.h \
  cuda/saliency/stages.c \
  cuda/saliency/stages.h \
  cuda/saliency/temporal-cpu.c \
  cuda/saliency/temporal.h \
  cuda/saliency/work.h

if HAVE_CUDA
cuda_libgcv_la_SOURCES += \
  cuda/saliency/crop/bars.cu \
  cuda/saliency/foveate.cu \
  cuda/saliency/gaze/cues.cu \
  cuda/saliency/gaze/head.cu \
  cuda/saliency/itti/compete-mma.cu \
  cuda/saliency/itti/maps.cu \
  cuda/saliency/itti/pyramids.cu \
  cuda/saliency/itti/ranges.cuh \
  cuda/saliency/itti/sources.cu \
  cuda/saliency/temporal.cu
endif

EXTRA_DIST += cuda/saliency/gaze/gaze.safetensors \
  training/gaze_data.py training/gaze_models.py training/prepare_gaze.py training/train_gaze.py
BUILT_SOURCES += cuda/saliency/gaze/gaze.inc
CLEANFILES += cuda/saliency/gaze/gaze.inc

# The built-in weights, as a list of bytes.
cuda/saliency/gaze/gaze.inc: $(srcdir)/cuda/saliency/gaze/gaze.safetensors
	$(AM_V_GEN)$(MKDIR_P) $(@D) && od -An -v -tu1 $< | $(SED) 's/[0-9][0-9]*/&,/g' > $@.tmp && mv $@.tmp $@

# BUILT_SOURCES only serves the targets all, check and install. With the prefix, Automake does not
# take this for a rule that replaces its own.
$(builddir)/cuda/saliency/gaze/weights.lo: cuda/saliency/gaze/gaze.inc
