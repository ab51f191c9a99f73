lib_LTLIBRARIES = lib/libcudavision-1.0.la
lib_libcudavision_1_0_la_SOURCES = lib/engine.c lib/result.c
# The archive and not libgcv.la, which would bring in every algorithm's kernels.
lib_libcudavision_1_0_la_LIBADD = -Lcuda/.libs -l:libgcv.a $(GST_LIBS) $(BASE_LIBS) $(CUDA_LIBS) $(LIBM) $(LTLIBINTL)
EXTRA_lib_libcudavision_1_0_la_DEPENDENCIES = cuda/libgcv.la
lib_libcudavision_1_0_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^cudavision_' -Wl,--as-needed

cudavisionincludedir = $(includedir)/cudavision-1.0/cudavision
cudavisioninclude_HEADERS = lib/cudavision/cudavision.h lib/cudavision/engine.h lib/cudavision/result.h

pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = lib/cudavision-1.0.pc

# The same code for the tests and examples, which must run from a bundle.
check_LTLIBRARIES += lib/libpublic.la
lib_libpublic_la_SOURCES = $(lib_libcudavision_1_0_la_SOURCES)
lib_libpublic_la_LIBADD = $(GST_LIBS)
