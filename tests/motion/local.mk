check_PROGRAMS += \
  tests/motion/motion-test \
  tests/motion/path-test \
  tests/motion/stabilize-test \
  tests/motion/warp-test

motion_views = tests/motion/views.c tests/motion/views.h
tests_motion_motion_test_SOURCES = tests/motion/motion-test.c $(motion_views)
tests_motion_stabilize_test_SOURCES = tests/motion/stabilize-test.c $(motion_views)
tests_motion_warp_test_SOURCES = tests/motion/warp-test.c $(motion_views)

tests_bench_bench_SOURCES += tests/motion/bench.c
