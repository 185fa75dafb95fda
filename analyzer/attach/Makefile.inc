if !AARCH64
libanalyzer_a_SOURCES += \
	%D%/activity.c %D%/activity.h \
	%D%/attach.c %D%/attach.h \
	%D%/loading.c %D%/loading.h \
	%D%/safe_thread.c %D%/safe_thread.h \
	%D%/seccomp.c %D%/seccomp.h \
	%D%/target.c %D%/target.h \
	%D%/target_code.c %D%/target_code.h \
	%D%/tracee.c %D%/tracee.h
endif
