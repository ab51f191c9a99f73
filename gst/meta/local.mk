gst_libelements_la_SOURCES += \
  gst/meta/analytics.c \
  gst/meta/analytics.h \
  gst/meta/geometry.c \
  gst/meta/geometry.h \
  gst/meta/motion.c \
  gst/meta/motion.h \
  gst/meta/neighbours.c \
  gst/meta/neighbours.h \
  gst/meta/overlay.c \
  gst/meta/overlay.h \
  gst/meta/results.c \
  gst/meta/results.h \
  gst/meta/warped-analytics.c \
  gst/meta/warped-analytics.h
