libanalyzer_a_SOURCES += \
	%D%/collector.c %D%/collector.h \
	%D%/headers.c %D%/headers.h \
	%D%/libcurl.c %D%/libcurl.h \
	%D%/view.h \
	%D%/view_json.c \
	%D%/view_text.c \
	%D%/watch.c %D%/watch.h
