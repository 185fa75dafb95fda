libanalyzer_a_SOURCES += \
	%D%/blame.c \
	%D%/bounds.c \
	%D%/evidence.c \
	%D%/judgement.c %D%/judgement.h \
	%D%/leaks.c \
	%D%/policy.c %D%/policy.h \
	%D%/policy_file.c \
	%D%/rule_check.h \
	%D%/scans.c \
	%D%/starter.c %D%/starter.h
