check_PROGRAMS += tests/lib/public-test
tests_lib_public_test_LDADD = lib/libpublic.la $(LDADD)
check_PROGRAMS += tests/lib/analytics-test
