libanalyzer_a_SOURCES += \
	%D%/module_types.c %D%/module_types.h \
	%D%/symbolizer.c %D%/symbolizer.h
