check_PROGRAMS += tests/unit-tests
tests_unit_tests_CPPFLAGS = $(ANALYZER_CPPFLAGS) $(CHECK_CFLAGS)
tests_unit_tests_LDADD = $(ANALYZER_LIBS) $(CHECK_LIBS)
tests_unit_tests_SOURCES = \
	tests/unit/main.c tests/unit/unit.h \
	tests/unit/base_test.c
