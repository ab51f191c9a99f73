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

# The C half of the Python package, and no API for others.
lib_LTLIBRARIES += lib/libcudavision-python-1.0.la
lib_libcudavision_python_1_0_la_SOURCES = \
  lib/python/describe.c lib/python/describe.h \
  lib/python/primary.c lib/python/primary.h \
  lib/python/reader.c lib/python/reader.h \
  lib/python/tensor.c lib/python/tensor.h \
  lib/result.c
lib_libcudavision_python_1_0_la_CPPFLAGS = $(AM_CPPFLAGS) -DPLUGINDIR=\"$(plugindir)\"
lib_libcudavision_python_1_0_la_LIBADD = tools/libinput.la
lib_libcudavision_python_1_0_la_LDFLAGS = -version-info 0:0:0 -export-symbols-regex '^cudavision_python_'

# The package suits any Python 3, but under /usr/local each looks in a folder of its own.
system_pythondir = $(shell /usr/bin/python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
pythondir = $(or $(and $(filter /usr/local,$(prefix)),$(system_pythondir)),$(prefix)/lib/python3/dist-packages)
pythonpackagedir = $(pythondir)/cudavision
dist_pythonpackage_DATA = \
  lib/python/cudavision/__init__.py \
  lib/python/cudavision/_array.py \
  lib/python/cudavision/_errors.py \
  lib/python/cudavision/_frame.py \
  lib/python/cudavision/_library.py \
  lib/python/cudavision/_live.py \
  lib/python/cudavision/_saved.py \
  lib/python/cudavision/py.typed

uninstall-local:
	rm -rf "$(DESTDIR)$(pythonpackagedir)/__pycache__"

# An empty folder would still import.
uninstall-hook:
	-rmdir "$(DESTDIR)$(pythonpackagedir)"
