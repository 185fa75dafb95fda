# These need clang, so only the scripts build them, in folders of their own.
FUZZERS = tests/fuzz/policy tests/fuzz/results tests/fuzz/suite tests/fuzz/suppressions \
	tests/fuzz/symbols tests/fuzz/trace tests/fuzz/unwind
EXTRA_PROGRAMS = $(FUZZERS)
EXTRA_LIBRARIES = tests/fuzz/libharness.a
CLEANFILES += $(FUZZERS) $(EXTRA_LIBRARIES)
EXTRA_DIST += tests/fuzz/inputs tests/fuzz/test_inputs.py

fuzzers: $(FUZZERS)

tests_fuzz_libharness_a_CPPFLAGS = $(ANALYZER_CPPFLAGS) \
	-DSTORED_TRACE='"$(abs_srcdir)/tests/traces/version-1.trace"'
tests_fuzz_libharness_a_SOURCES = tests/fuzz/harness.c tests/fuzz/harness.h tests/fuzz/target.h

FUZZER_LIBS = tests/fuzz/libharness.a $(ANALYZER_LIBS)

tests_fuzz_policy_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_fuzz_policy_LDADD = $(FUZZER_LIBS)
tests_fuzz_policy_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_policy_SOURCES = tests/fuzz/policy.c

tests_fuzz_results_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_fuzz_results_LDADD = $(FUZZER_LIBS)
tests_fuzz_results_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_results_SOURCES = tests/fuzz/results.c

tests_fuzz_suite_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_fuzz_suite_LDADD = $(FUZZER_LIBS)
tests_fuzz_suite_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_suite_SOURCES = tests/fuzz/suite.c

tests_fuzz_suppressions_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_fuzz_suppressions_LDADD = $(FUZZER_LIBS)
tests_fuzz_suppressions_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_suppressions_SOURCES = tests/fuzz/suppressions.c

tests_fuzz_symbols_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_fuzz_symbols_LDADD = $(FUZZER_LIBS)
tests_fuzz_symbols_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_symbols_SOURCES = tests/fuzz/symbols.c

tests_fuzz_trace_CPPFLAGS = $(ANALYZER_CPPFLAGS)
tests_fuzz_trace_LDADD = $(FUZZER_LIBS)
tests_fuzz_trace_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_trace_SOURCES = tests/fuzz/trace.c tests/fuzz/trace_mutator.c

tests_fuzz_unwind_CPPFLAGS = $(SHIM_CPPFLAGS)
tests_fuzz_unwind_LDFLAGS = -fsanitize=fuzzer
tests_fuzz_unwind_SOURCES = tests/fuzz/unwind.c
