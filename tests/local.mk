# A test is a program named *-test or a file named test_*.py, in a folder under tests/.
# Those programs link to $(LDADD) unless they say otherwise.
LDADD = tests/libsupport.la cuda/libgcv.la $(GST_CHECK_LIBS) $(GST_LIBS) $(GLIB_LIBS) $(LIBM)

check_LTLIBRARIES += tests/libsupport.la
tests_libsupport_la_LIBADD = pipelines/demo/libscene.la
tests_libsupport_la_SOURCES = \
  tests/support/backends.c tests/support/backends.h \
  tests/support/image.c tests/support/image.h

# For a test of elements, which it links in: tests_x_y_test_LDADD = $(element_test_libs)
element_test_libs = tests/libelementsupport.la tests/libsupport.la gst/libelements.la $(GST_CHECK_LIBS)
check_LTLIBRARIES += tests/libelementsupport.la
tests_libelementsupport_la_SOURCES = tests/support/element.c tests/support/element.h

check_PROGRAMS += tests/bench/bench
tests_bench_bench_SOURCES = tests/bench/bench.c tests/bench/bench.h tests/bench/clip.c \
  tests/bench/pipelines.c tests/bench/streams.c

python_tests =
EXTRA_DIST += tests/run-tests tests/conftest.py $(python_tests)

include tests/core/local.mk

include tests/elements/local.mk

include tests/flip/local.mk

include tests/install/local.mk

include tests/lib/local.mk

include tests/match/local.mk

include tests/pipelines/local.mk

include tests/saliency/local.mk

include tests/sift/local.mk

include tests/superpixel/local.mk

test_environment = GST_PLUGIN_PATH=$(abs_builddir)/gst/.libs GST_REGISTRY=$(abs_builddir)/registry.bin
CLEANFILES += registry.bin

check-local: $(plugin_LTLIBRARIES)
	$(test_environment) $(srcdir)/tests/run-tests --programs $(abs_builddir)/tests $(ONLY)

.PHONY: bench bundle
bench: tests/bench/bench $(plugin_LTLIBRARIES)
	$(test_environment) tests/bench/bench $(BENCH_FLAGS)

# The plugin, the tests and the benchmark, for a machine with only a GStreamer runtime.
bundle: $(check_PROGRAMS) $(plugin_LTLIBRARIES)
	$(AM_V_GEN)$(srcdir)/build-aux/make-bundle $(srcdir) bundle $(check_PROGRAMS)
EXTRA_DIST += build-aux/make-bundle

clean-local:
	rm -rf bundle
