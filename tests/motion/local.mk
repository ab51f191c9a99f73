check_PROGRAMS += \
  tests/motion/motion-test

motion_views = tests/motion/views.c tests/motion/views.h
tests_motion_motion_test_SOURCES = tests/motion/motion-test.c $(motion_views)

tests_bench_bench_SOURCES += tests/motion/bench.c
