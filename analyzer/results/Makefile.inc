libanalyzer_a_SOURCES += \
	%D%/compare_results.c \
	%D%/compare_traces.c \
	%D%/comparison.c %D%/comparison.h \
	%D%/file.c %D%/file.h \
	%D%/formulas.c %D%/formulas.h \
	%D%/line.c %D%/line.h \
	%D%/roles.c %D%/roles.h \
	%D%/suite.c %D%/suite.h \
	%D%/summary.c %D%/summary.h
