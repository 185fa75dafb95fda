include tests/unit/Makefile.inc

noinst_PROGRAMS += tests/write-keyframe
tests_write_keyframe_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_write_keyframe_LDADD = $(ANALYZER_LIBS)
tests_write_keyframe_SOURCES = tests/unit/write_keyframe.c

# Patterns, so that a new test or program needs no line here.
EXTRA_DIST += $(srcdir)/tests/cli/*.py $(srcdir)/tests/cli/*/*.py $(srcdir)/tests/lib/*.py \
	tests/policies tests/programs tests/results tests/shim-exports.txt tests/traces tests/browser

# Both runners always run, and leave their results here for scripts/test to add up.
TEST_RESULTS = $(abs_builddir)/test-results

# PYTEST_FLAGS picks tests, as in: make check PYTEST_FLAGS='-k snapshot'
check-local: all $(check_PROGRAMS)
	@rm -rf '$(TEST_RESULTS)' && mkdir '$(TEST_RESULTS)'
	@status=0; \
	CK_TAP_LOG_FILE_NAME='$(TEST_RESULTS)/unit.tap' $(RUN_UNIT_TESTS) || status=1; \
	HEAPSAKE_BUILD_DIR='$(abs_builddir)' $(PYTHON) -B -m pytest -q -p no:cacheprovider \
		--numprocesses=auto --dist=loadfile \
		--junitxml='$(TEST_RESULTS)/cli.xml' $(TEST_TIER) $(PYTEST_FLAGS) \
		'$(abs_srcdir)/tests/cli' || status=1; \
	exit $$status

# The unit tests, and the end-to-end tests that are marked `quick`.
check-quick:
	@$(MAKE) $(AM_MAKEFLAGS) check TEST_TIER='-m quick'

CLEAN_FOLDERS += aarch64 test-results
