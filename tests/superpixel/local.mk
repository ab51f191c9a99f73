check_PROGRAMS += tests/superpixel/stages-test
tests_bench_bench_SOURCES += tests/superpixel/bench.c
