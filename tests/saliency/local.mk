tests_bench_bench_SOURCES += tests/saliency/bench.c
