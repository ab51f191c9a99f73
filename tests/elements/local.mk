check_PROGRAMS += \
  tests/elements/application-test \
  tests/elements/chain-test \
  tests/elements/change-test \
  tests/elements/colour-test \
  tests/elements/drawing-test \
  tests/elements/geometry-test \
  tests/elements/gpu-test \
  tests/elements/overload-test \
  tests/elements/picture-test \
  tests/elements/regions-test \
  tests/elements/lifetime-test

tests_libtesting_la_SOURCES += tests/elements/table.c tests/elements/table.h
