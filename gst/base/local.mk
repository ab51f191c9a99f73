gst_libelements_la_SOURCES += \
  gst/base/analyser-job.c \
  gst/base/analyser-private.h \
  gst/base/analyser.c \
  gst/base/analyser.h \
  gst/base/backend.c \
  gst/base/backend.h \
  gst/base/chain.c \
  gst/base/chain.h \
  gst/base/drawer.c \
  gst/base/drawer.h \
  gst/base/filter.c \
  gst/base/filter.h \
  gst/base/frame-state.h \
  gst/base/job.c \
  gst/base/job.h \
  gst/base/mask.c \
  gst/base/mask.h \
  gst/base/motion.c \
  gst/base/motion.h \
  gst/base/properties.c \
  gst/base/properties.h \
  gst/base/settings.c \
  gst/base/settings.h \
  gst/base/warped-buffer.c \
  gst/base/warped-buffer.h \
  gst/base/warper.c \
  gst/base/warper.h
