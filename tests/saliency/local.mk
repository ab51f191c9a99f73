check_PROGRAMS += tests/saliency/dump-stages tests/saliency/element-test tests/saliency/stages-test
saliency_stages = tests/saliency/stages.c tests/saliency/stages.h
tests_saliency_dump_stages_SOURCES = tests/saliency/dump-stages.c $(saliency_stages)
tests_saliency_stages_test_SOURCES = tests/saliency/stages-test.c $(saliency_stages)

check_PROGRAMS += training/dump-cues

tests_bench_bench_SOURCES += tests/saliency/bench.c

EXTRA_DIST += tests/saliency/weights-fuzzer.c

python_tests += \
  tests/saliency/conftest.py tests/saliency/displays.py tests/saliency/itti_reference.py \
  tests/saliency/test_gaze.py \
  tests/saliency/test_itti.py tests/saliency/test_itti_stages.py \
  tests/saliency/test_results.py \
  tests/saliency/test_saliency_scripts.py
