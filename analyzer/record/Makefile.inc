libanalyzer_a_SOURCES += \
	%D%/child.c %D%/child.h \
	%D%/control.c %D%/control.h \
	%D%/environment.c %D%/environment.h \
	%D%/monitor.c %D%/monitor.h \
	%D%/recorder.c %D%/recorder.h \
	%D%/remote.c %D%/remote.h \
	%D%/store.c %D%/store.h
