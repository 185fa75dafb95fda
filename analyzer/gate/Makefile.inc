libanalyzer_a_SOURCES += \
	%D%/blame.c \
	%D%/bounds.c \
	%D%/cases.c \
	%D%/evidence.c \
	%D%/headroom.c %D%/headroom.h \
	%D%/judgement.c %D%/judgement.h \
	%D%/leaks.c \
	%D%/policy.c %D%/policy.h \
	%D%/policy_file.c \
	%D%/refresh.c %D%/refresh.h \
	%D%/rule_check.h \
	%D%/scans.c \
	%D%/starter.c %D%/starter.h \
	%D%/suppress.c \
	%D%/suppression_file.c \
	%D%/valgrind_frames.c %D%/valgrind_frames.h
