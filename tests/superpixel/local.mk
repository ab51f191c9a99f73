check_PROGRAMS += \
  tests/superpixel/element-test \
  tests/superpixel/mask-test \
  tests/superpixel/model-test \
  tests/superpixel/stages-test \
  tests/superpixel/still-test \
  tests/superpixel/video-test

superpixel_soundness = tests/superpixel/soundness.c tests/superpixel/soundness.h
tests_superpixel_mask_test_SOURCES = tests/superpixel/mask-test.c $(superpixel_soundness)
tests_superpixel_still_test_SOURCES = tests/superpixel/still-test.c $(superpixel_soundness)
tests_superpixel_video_test_SOURCES = tests/superpixel/video-test.c $(superpixel_soundness)

tests_bench_bench_SOURCES += tests/superpixel/bench.c

python_tests += \
  tests/superpixel/test_mask_files.py \
  tests/superpixel/test_objects.py \
  tests/superpixel/test_superpixel_quality.py
