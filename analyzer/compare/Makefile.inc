libanalyzer_a_SOURCES += \
	%D%/compare_results.c \
	%D%/compare_traces.c \
	%D%/comparison.c %D%/comparison.h \
	%D%/summary.c
