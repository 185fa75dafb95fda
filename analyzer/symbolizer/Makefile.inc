libanalyzer_a_SOURCES += \
	%D%/locals.c %D%/locals.h \
	%D%/module_types.c %D%/module_types.h \
	%D%/name_entries.c %D%/name_entries.h \
	%D%/renaming.c %D%/renaming.h \
	%D%/roots.c %D%/roots.h \
	%D%/symbolizer.c %D%/symbolizer.h
