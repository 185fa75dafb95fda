libanalyzer_a_SOURCES += \
	%D%/formulas.c %D%/formulas.h \
	%D%/line.c %D%/line.h \
	%D%/results.c %D%/results.h \
	%D%/roles.c %D%/roles.h \
	%D%/suite.c %D%/suite.h
