libanalyzer_a_SOURCES += \
	%D%/containers.c \
	%D%/explain.c %D%/explain.h \
	%D%/footprint.c \
	%D%/losses.c \
	%D%/plan.c \
	%D%/routing.c %D%/routing.h \
	%D%/samples.c \
	%D%/sites.c \
	%D%/spike.c %D%/spike.h \
	%D%/study.h \
	%D%/trend.c %D%/trend.h
