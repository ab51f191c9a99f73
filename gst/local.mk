# Also a library of its own, for the tests that look inside.
noinst_LTLIBRARIES += gst/libelements.la
gst_libelements_la_LIBADD = cuda/libgcv.la $(GST_CUDA_LIBS) $(GST_LIBS) $(GLIB_LIBS) $(LTLIBINTL)
gst_libelements_la_SOURCES = \
  gst/gstcudaflip.c \
  gst/gstcudamatch.c gst/gstcudamatchfeatures.c gst/gstcudamatchfeatures.h \
  gst/gstcudasaliency.c \
  gst/gstcudasift.c \
  gst/gstcudasuperpixel.c \
  gst/gstcudavisionanalyser.c gst/gstcudavisionanalyser.h \
  gst/gstcudavisionarraymemory.c gst/gstcudavisionarraymemory.h \
  gst/gstcudavisionbackend.c gst/gstcudavisionbackend.h \
  gst/gstcudavisioncolmap.c gst/gstcudavisioncolmap.h \
  gst/gstcudavisioncomparer.c gst/gstcudavisioncomparer.h \
  gst/gstcudavisionelements.h \
  gst/gstcudavisionfile.c gst/gstcudavisionfile.h \
  gst/gstcudavisionfilter.c gst/gstcudavisionfilter.h \
  gst/gstcudavisioninterop.h \
  gst/gstcudavisionjson.c gst/gstcudavisionjson.h \
  gst/gstcudavisionmapping.c gst/gstcudavisionmapping.h \
  gst/gstcudavisionmirror.c gst/gstcudavisionmirror.h \
  gst/gstcudavisionoverlay.c \
  gst/gstcudavisionoverlaymeta.c gst/gstcudavisionoverlaymeta.h \
  gst/gstcudavisionpairedanalyser.c gst/gstcudavisionpairedanalyser.h \
  gst/gstcudavisionpairer.c gst/gstcudavisionpairer.h \
  gst/gstcudavisionpng.c gst/gstcudavisionpng.h \
  gst/gstcudavisionresults.c gst/gstcudavisionresults.h \
  gst/gstcudavisionsettings.c gst/gstcudavisionsettings.h \
  gst/gstcudavisionsidepad.c gst/gstcudavisionsidepad.h \
  gst/gstcudavisionsniff.c gst/gstcudavisionsniff.h \
  gst/gstcudavisionstill.c gst/gstcudavisionstill.h \
  gst/gstcudavisionupstream.c gst/gstcudavisionupstream.h \
  gst/gstcudavisionwriter.c \
  gst/plugin.c

if HAVE_CUDA
gst_libelements_la_SOURCES += gst/gstcudavisioninterop.c
else
gst_libelements_la_SOURCES += gst/gstcudavisioninterop-none.c
endif

plugin_LTLIBRARIES = gst/libgstcudavision.la
gst_libgstcudavision_la_SOURCES =
gst_libgstcudavision_la_LIBADD = gst/libelements.la
gst_libgstcudavision_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^gst_plugin_'
