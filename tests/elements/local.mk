check_LTLIBRARIES += tests/elements/libtable.la
tests_elements_libtable_la_SOURCES = tests/elements/table.c tests/elements/table.h
table_test_libs = tests/elements/libtable.la $(element_test_libs)

gpu_call_sources = tests/elements/gpu-calls.c tests/elements/gpu-calls.h
gpu_call_wraps = $(patsubst %,-Wl$(comma)--wrap=cuda%,Malloc HostAlloc StreamCreateWithFlags \
  GraphInstantiate Free FreeHost StreamDestroy GraphExecDestroy GraphLaunch LaunchKernel MemcpyAsync)
comma = ,

check_PROGRAMS += \
  tests/elements/change-test \
  tests/elements/colour-test \
  tests/elements/drawing-test \
  tests/elements/geometry-test \
  tests/elements/gpu-test \
  tests/elements/lifetime-test

tests_elements_change_test_LDADD = $(table_test_libs)
tests_elements_colour_test_LDADD = $(table_test_libs)
tests_elements_drawing_test_LDADD = $(table_test_libs)
tests_elements_geometry_test_LDADD = $(table_test_libs)

tests_elements_gpu_test_SOURCES = tests/elements/gpu-test.c $(gpu_call_sources)
tests_elements_gpu_test_LDADD = $(table_test_libs)
tests_elements_gpu_test_LDFLAGS = $(gpu_call_wraps)

tests_elements_lifetime_test_SOURCES = tests/elements/lifetime-test.c $(gpu_call_sources)
tests_elements_lifetime_test_LDADD = $(table_test_libs)
tests_elements_lifetime_test_LDFLAGS = $(gpu_call_wraps)
