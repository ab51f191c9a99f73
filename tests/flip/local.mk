flip_test_support = tests/flip/support.c tests/flip/support.h

check_PROGRAMS += tests/flip/expected-test tests/flip/hdr-test tests/flip/ldr-test
tests_flip_expected_test_SOURCES = tests/flip/expected-test.c tests/flip/exr.c tests/flip/exr.h \
  $(flip_test_support)
tests_flip_hdr_test_SOURCES = tests/flip/hdr-test.c $(flip_test_support)
tests_flip_ldr_test_SOURCES = tests/flip/ldr-test.c $(flip_test_support)

tests_bench_bench_SOURCES += tests/flip/bench.c
