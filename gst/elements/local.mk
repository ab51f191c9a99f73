gst_libelements_la_SOURCES += \
  gst/elements/cudaflip-moments.c \
  gst/elements/cudaflip-moments.h \
  gst/elements/cudaflip-settings.c \
  gst/elements/cudaflip-settings.h \
  gst/elements/cudaflip-summary.c \
  gst/elements/cudaflip-summary.h \
  gst/elements/cudaflip.c \
  gst/elements/cudamatch-features.c \
  gst/elements/cudamatch-features.h \
  gst/elements/cudamatch.c \
  gst/elements/cudareframe.c \
  gst/elements/cudasaliency.c \
  gst/elements/cudasaliency.h \
  gst/elements/cudasift.c \
  gst/elements/cudasift.h \
  gst/elements/cudastabilize.c \
  gst/elements/cudasuperpixel-objects.c \
  gst/elements/cudasuperpixel-objects.h \
  gst/elements/cudasuperpixel.c \
  gst/elements/cudavisionoverlay.c \
  gst/elements/cudavisionwriter.c \
  gst/elements/elements.h
