libanalyzer_a_SOURCES += \
	%D%/child.c %D%/child.h \
	%D%/descriptors.c %D%/descriptors.h \
	%D%/environment.c %D%/environment.h \
	%D%/options.h \
	%D%/recorder.c %D%/recorder.h \
	%D%/remote.c %D%/remote.h \
	%D%/sampler.c %D%/sampler.h \
	%D%/sentinels.c %D%/sentinels.h \
	%D%/visitor.c %D%/visitor.h
