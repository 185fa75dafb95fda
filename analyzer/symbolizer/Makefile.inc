libanalyzer_a_SOURCES += \
	%D%/symbolizer.c %D%/symbolizer.h
