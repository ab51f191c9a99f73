# Also a library of its own, for the tests that look inside.
noinst_LTLIBRARIES += gst/libelements.la
gst_libelements_la_LIBADD = cuda/libgcv.la $(ANALYTICS_LIBS) $(GST_CUDA_LIBS) $(GST_LIBS) $(BASE_LIBS) $(LTLIBINTL)
gst_libelements_la_SOURCES = gst/common.c gst/common.h gst/plugin.c

include gst/base/local.mk
include gst/elements/local.mk
include gst/export/local.mk
include gst/memory/local.mk
include gst/meta/local.mk
include gst/reference/local.mk

plugin_LTLIBRARIES = gst/libgstcudavision.la
gst_libgstcudavision_la_SOURCES =
gst_libgstcudavision_la_LIBADD = gst/libelements.la
gst_libgstcudavision_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^gst_plugin_'
