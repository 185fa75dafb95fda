libanalyzer_a_SOURCES += \
	%D%/allowance.c %D%/allowance.h \
	%D%/broker.c %D%/broker.h \
	%D%/cap.c %D%/cap.h \
	%D%/child.c %D%/child.h \
	%D%/control.c %D%/control.h \
	%D%/environment.c %D%/environment.h \
	%D%/monitor.c %D%/monitor.h \
	%D%/oom.c \
	%D%/oom.h \
	%D%/proc.c %D%/proc.h \
	%D%/recorder.c %D%/recorder.h \
	%D%/remote.c %D%/remote.h \
	%D%/store.c %D%/store.h \
	%D%/ticker.c %D%/ticker.h
