libanalyzer_a_SOURCES += \
	%D%/formulas.c \
	%D%/line.c %D%/line.h \
	%D%/results.c %D%/results.h \
	%D%/suite.c %D%/suite.h
