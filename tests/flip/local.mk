flip_test_support = tests/flip/support.c tests/flip/support.h

check_PROGRAMS += tests/flip/expected-test tests/flip/hdr-test tests/flip/ldr-test
tests_flip_expected_test_SOURCES = tests/flip/expected-test.c tests/flip/exr.c tests/flip/exr.h \
  $(flip_test_support)
tests_flip_hdr_test_SOURCES = tests/flip/hdr-test.c $(flip_test_support)
tests_flip_ldr_test_SOURCES = tests/flip/ldr-test.c $(flip_test_support)

check_PROGRAMS += tests/flip/aligner-test tests/flip/composite-test
tests_flip_aligner_test_SOURCES = tests/flip/aligner-test.c $(flip_test_support)
tests_flip_composite_test_SOURCES = tests/flip/composite-test.c $(flip_test_support)

flip_rig = tests/flip/rig.c tests/flip/rig.h

check_PROGRAMS += tests/flip/pairing-test tests/flip/seeking-test
tests_flip_pairing_test_SOURCES = tests/flip/pairing-test.c $(flip_rig)
tests_flip_seeking_test_SOURCES = tests/flip/seeking-test.c $(flip_rig)

python_tests += tests/flip/test_cudaflip.py tests/flip/test_flip_scripts.py tests/flip/test_stills.py \
  tests/flip/test_content.py tests/flip/test_gate.py tests/flip/test_report.py

tests_bench_bench_SOURCES += tests/flip/bench.c
