gst_libelements_la_SOURCES += \
  gst/reference/paired-frame.c \
  gst/reference/paired-frame.h \
  gst/reference/pairer.c \
  gst/reference/pairer.h \
  gst/reference/reference.c \
  gst/reference/reference.h \
  gst/reference/second-input.c \
  gst/reference/second-input.h \
  gst/reference/side-pad.c \
  gst/reference/side-pad.h \
  gst/reference/sniff.c \
  gst/reference/sniff.h \
  gst/reference/still.c \
  gst/reference/still.h \
  gst/reference/upstream.c \
  gst/reference/upstream.h
