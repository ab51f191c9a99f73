gst_libelements_la_SOURCES += \
  gst/reference/colour-tags.c \
  gst/reference/colour-tags.h \
  gst/reference/content.c \
  gst/reference/content.h \
  gst/reference/objects-file.c \
  gst/reference/objects-file.h \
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
  gst/reference/still.c \
  gst/reference/still.h \
  gst/reference/upstream.c \
  gst/reference/upstream.h

# Apart, so that a program can read image files without the elements.
noinst_LTLIBRARIES += gst/libimagefile.la
gst_libimagefile_la_LIBADD = $(GST_LIBS) $(BASE_LIBS) $(LIBM) $(LTLIBINTL)
gst_libimagefile_la_SOURCES = \
  gst/reference/image-file.c \
  gst/reference/image-file.h \
  gst/reference/image-sample.c \
  gst/reference/image-sample.h \
  gst/reference/vips.c \
  gst/reference/vips.h
gst_libelements_la_LIBADD += gst/libimagefile.la
