gst_libelements_la_SOURCES += \
  gst/meta/overlay.c \
  gst/meta/overlay.h \
  gst/meta/results.c \
  gst/meta/results.h
