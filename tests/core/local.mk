check_PROGRAMS += tests/core/context-test tests/core/frame-test tests/core/painter-test
