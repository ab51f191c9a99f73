# A test is a program named *-test or a file named test_*.py, in a folder under tests/.
# Those programs share one copy of the algorithms, the elements and tests/support.
LDADD = tests/libtesting.la $(GST_CHECK_LIBS) $(GST_CUDA_LIBS) $(GST_LIBS) $(BASE_LIBS) \
  $(ANALYTICS_LIBS) $(CUDA_LIBS) $(LIBM)

check_LTLIBRARIES += tests/libtesting.la
tests_libtesting_la_SOURCES = \
  tests/support/backends.c tests/support/backends.h \
  tests/support/element.c tests/support/element.h \
  tests/support/gpu-calls.c tests/support/gpu-calls.h \
  tests/support/image.c tests/support/image.h
tests_libtesting_la_LIBADD = gst/libelements.la pipelines/demo/libscene.la $(GST_CHECK_LIBS)
# Without -rpath, libtool would make it static.
tests_libtesting_la_LDFLAGS = -rpath $(abs_builddir)/tests $(gpu_call_wraps) -Wl,--wrap=g_usleep \
  -Wl,--wrap=gst_cuda_vision_image_file_read

comma = ,
gpu_call_wraps = $(patsubst %,-Wl$(comma)--wrap=cuda%,Malloc HostAlloc StreamCreateWithFlags \
  GraphInstantiate Free FreeHost StreamDestroy GraphExecDestroy GraphLaunch LaunchKernel MemcpyAsync \
  StreamSynchronize )

# Real programs and not libtool's wrapper scripts. The targets that are installed set their own flags.
AM_LDFLAGS = -no-install

check_PROGRAMS += tests/bench/bench
tests_bench_bench_SOURCES = tests/bench/bench.c tests/bench/bench.h tests/bench/clip.c \
  tests/bench/pipelines.c tests/bench/small-gpu.c tests/bench/streams.c

python_tests =
EXTRA_DIST += tests/run-tests tests/conftest.py tests/media.py tests/support/tsan-glib.c $(python_tests)

include tests/core/local.mk

include tests/elements/local.mk

include tests/flip/local.mk

include tests/install/local.mk

include tests/lib/local.mk

include tests/match/local.mk

include tests/motion/local.mk

include tests/pipelines/local.mk

include tests/python/local.mk

include tests/reframe/local.mk

include tests/saliency/local.mk

include tests/sift/local.mk

include tests/superpixel/local.mk

test_environment = GST_PLUGIN_PATH=$(abs_builddir)/gst/.libs GST_REGISTRY=$(abs_builddir)/registry.bin
CLEANFILES += registry.bin

check-local: $(plugin_LTLIBRARIES) $(lib_LTLIBRARIES) $(bin_PROGRAMS)
	$(test_environment) $(srcdir)/tests/run-tests --programs $(abs_builddir)/tests $(ONLY)

.PHONY: bench bundle check-programs
check-programs: $(check_PROGRAMS)

bench: tests/bench/bench $(plugin_LTLIBRARIES)
	$(test_environment) tests/bench/bench $(BENCH_FLAGS)

# The plugin, the programs, the tests and the benchmark, for a machine with only a GStreamer runtime.
bundled_programs = $(bin_PROGRAMS) $(check_PROGRAMS) $(noinst_PROGRAMS)
bundle: $(bundled_programs) $(plugin_LTLIBRARIES) $(lib_LTLIBRARIES)
	$(AM_V_GEN)$(srcdir)/build-aux/make-bundle $(srcdir) bundle $(bundled_programs)
EXTRA_DIST += build-aux/make-bundle

clean-local:
	rm -rf bundle
