libanalyzer_a_SOURCES += \
	%D%/chain.c %D%/chain.h \
	%D%/checkpoint.c %D%/checkpoint.h \
	%D%/code_role.c %D%/code_role.h \
	%D%/details.h \
	%D%/exemption.h \
	%D%/figures.c %D%/figures.h \
	%D%/filter.c %D%/filter.h \
	%D%/hiding.c %D%/hiding.h \
	%D%/mark.c \
	%D%/mark.h \
	%D%/namesakes.c %D%/namesakes.h \
	%D%/owner_rule.c %D%/owner_rule.h \
	%D%/phase.c %D%/phase.h \
	%D%/process.c %D%/process.h \
	%D%/python_arenas.c %D%/python_arenas.h \
	%D%/resident.h \
	%D%/root_evidence.c %D%/root_evidence.h \
	%D%/run.c %D%/run.h \
	%D%/shares.c %D%/shares.h \
	%D%/stack_pattern.c %D%/stack_pattern.h \
	%D%/stacks.c %D%/stacks.h \
	%D%/tally.h \
	%D%/timeline.c %D%/timeline.h \
	%D%/type_evidence.c %D%/type_evidence.h \
	%D%/type_pattern.c %D%/type_pattern.h \
	%D%/unnamed_code.c %D%/unnamed_code.h \
	%D%/user_frame.c %D%/user_frame.h \
	%D%/wrapper_name.c %D%/wrapper_name.h
