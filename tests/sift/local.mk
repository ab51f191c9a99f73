check_PROGRAMS += tests/sift/sift-test tests/sift/stages-test
tests_sift_sift_test_SOURCES = tests/sift/sift-test.c tests/sift/run.c tests/sift/run.h
tests_sift_stages_test_SOURCES = tests/sift/stages-test.c tests/sift/run.c tests/sift/run.h

tests_bench_bench_SOURCES += tests/sift/bench.c

python_tests += tests/sift/test_sift_element.py tests/sift/test_sift_quality.py
