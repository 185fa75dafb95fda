if WITH_CHECK
check_PROGRAMS += tests/unit-tests
check_LIBRARIES = tests/libshim-tests.a
RUN_UNIT_TESTS = tests/unit-tests
else
RUN_UNIT_TESTS = sh -c 'echo "FAIL: the unit tests did not run: install check, and configure again" >&2; exit 1'
endif

tests_unit_tests_CPPFLAGS = $(ANALYZER_CPPFLAGS) $(CHECK_CFLAGS)
tests_unit_tests_LDADD = $(ANALYZER_LIBS) $(CHECK_LIBS)
tests_unit_tests_SOURCES = \
	tests/unit/main.c tests/unit/unit.h \
	tests/unit/base_test.c \
	tests/unit/blocks_test.c \
	tests/unit/dominators_test.c \
	tests/unit/explain_test.c \
	tests/unit/format_test.c \
	tests/unit/graph_test.c \
	tests/unit/mappings_test.c \
	tests/unit/names_test.c \
	tests/unit/pattern_test.c \
	tests/unit/replay_test.c \
	tests/unit/tally_test.c \
	tests/unit/trace_test.c \
	tests/unit/type_pattern_test.c \
	tests/unit/typing_test.c \
	tests/unit/units_test.c \
	tests/unit/user_frame_test.c

# The shim's headers share names with the analyzer's, so its tests are compiled apart.
tests_libshim_tests_a_CPPFLAGS = $(SHIM_CPPFLAGS) $(CHECK_CFLAGS)
tests_libshim_tests_a_SOURCES = tests/unit/search_test.c shim/scan/search.c $(ARCH_SEARCH)
# Nothing refers to a suite: it registers itself.
tests_unit_tests_LDFLAGS = -Wl,--whole-archive,tests/libshim-tests.a,--no-whole-archive
EXTRA_tests_unit_tests_DEPENDENCIES = tests/libshim-tests.a

tests_unit_tests_CPPFLAGS += -DSYMBOLS_PROGRAMS='"$(abs_srcdir)/tests/programs/symbols"'
tests_unit_tests_SOURCES += \
	tests/unit/symbols_fixture.c tests/unit/symbols_fixture.h \
	tests/unit/symbols_test.c
