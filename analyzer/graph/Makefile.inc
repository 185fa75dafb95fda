libanalyzer_a_SOURCES += \
	%D%/chains.c %D%/chains.h \
	%D%/difference.c \
	%D%/dominators.c %D%/dominators.h \
	%D%/findings.c %D%/findings.h \
	%D%/graph.c %D%/graph.h \
	%D%/hits.c \
	%D%/holders.c \
	%D%/leaks.c \
	%D%/paths.c %D%/paths.h \
	%D%/roots.c
