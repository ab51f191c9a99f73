check_PROGRAMS += tests/reframe/reframe-test tests/reframe/window-test

python_tests += tests/reframe/test_reframe.py
