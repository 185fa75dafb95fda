libanalyzer_a_SOURCES += \
	%D%/collector.h \
	%D%/view.c %D%/view.h \
	%D%/watch.c %D%/watch.h

if WITH_CURL
libanalyzer_a_SOURCES += %D%/collector.c %D%/headers.c %D%/headers.h %D%/libcurl.h
else
libanalyzer_a_SOURCES += %D%/collector_missing.c
endif
