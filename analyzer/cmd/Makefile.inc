heapsake_SOURCES += \
	%D%/attach.c \
	%D%/bench.c \
	%D%/check.c \
	%D%/command.c %D%/command.h \
	%D%/compare.c \
	%D%/ctl.c \
	%D%/diff.c \
	%D%/explain.c \
	%D%/export.c \
	%D%/filtering.c %D%/filtering.h \
	%D%/main.c \
	%D%/output_file.c %D%/output_file.h \
	%D%/pack.c \
	%D%/page_input.c %D%/page_input.h \
	%D%/policy.c \
	%D%/record.c \
	%D%/recording.c %D%/recording.h \
	%D%/report.c \
	%D%/scratch.c %D%/scratch.h \
	%D%/symbolize.c \
	%D%/trace_path.c \
	%D%/trace_path.h \
	%D%/view.c \
	%D%/watch.c \
	%D%/why.c
