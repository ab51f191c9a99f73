check_PROGRAMS += tests/core/admission-test
check_PROGRAMS += tests/core/stream-test tests/core/frame-test tests/core/painter-test
EXTRA_DIST += tests/core/small-parsers-fuzzer.c
