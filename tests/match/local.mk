match_test_support = tests/match/synthetic.c tests/match/synthetic.h

check_PROGRAMS += tests/match/matcher-test tests/match/model-test tests/match/tracker-test
tests_match_matcher_test_SOURCES = tests/match/matcher-test.c $(match_test_support)
tests_match_model_test_SOURCES = tests/match/model-test.c $(match_test_support)
tests_match_tracker_test_SOURCES = tests/match/tracker-test.c $(match_test_support)

check_PROGRAMS += tests/match/element-test tests/match/video-test

python_tests += tests/match/conftest.py tests/match/test_colmap.py tests/match/test_cudamatch.py \
  tests/match/test_detection.py tests/match/test_match_scripts.py \
  tests/match/test_tracks.py

tests_bench_bench_SOURCES += tests/match/bench.c $(match_test_support)
