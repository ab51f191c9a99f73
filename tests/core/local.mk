check_PROGRAMS += tests/core/context-test tests/core/frame-test
