libanalyzer_a_SOURCES += \
	%D%/cases_text.c \
	%D%/chain_json.c %D%/chain_json.h \
	%D%/chain_rows.c %D%/chain_rows.h \
	%D%/chain_text.c %D%/chain_text.h \
	%D%/chain_words.c %D%/chain_words.h \
	%D%/chart.c \
	%D%/checkpoint_json.c \
	%D%/checkpoint_text.c \
	%D%/comparison.h \
	%D%/comparison_doubts.c \
	%D%/comparison_json.c \
	%D%/comparison_text.c \
	%D%/difference_json.c \
	%D%/difference_text.c \
	%D%/explanation.h \
	%D%/explanation_json.c \
	%D%/explanation_limits.c \
	%D%/explanation_summary.c \
	%D%/explanation_text.c \
	%D%/explanation_words.c \
	%D%/frame_words.c %D%/frame_words.h \
	%D%/heap_json.c %D%/heap_json.h \
	%D%/heap_text.c %D%/heap_text.h \
	%D%/holder_json.c \
	%D%/holder_text.c \
	%D%/holder_words.c %D%/holder_words.h \
	%D%/live_at_end.c \
	%D%/live_at_end.h \
	%D%/mappings_text.c \
	%D%/marks.c \
	%D%/marks.h \
	%D%/naming_text.c %D%/naming_text.h \
	%D%/phases_text.c \
	%D%/report.h \
	%D%/report_json.c \
	%D%/report_text.c \
	%D%/resident_json.c \
	%D%/resident_text.c \
	%D%/resident_words.c %D%/resident_words.h \
	%D%/stack_text.c %D%/stack_text.h \
	%D%/table.c \
	%D%/terminal.c %D%/terminal.h \
	%D%/unexamined_rss.c %D%/unexamined_rss.h \
	%D%/verdict.h \
	%D%/verdict_details.c \
	%D%/verdict_json.c \
	%D%/verdict_junit.c \
	%D%/verdict_markdown.c \
	%D%/verdict_remarks.c \
	%D%/verdict_text.c \
	%D%/why.c %D%/why.h \
	%D%/words.c %D%/words.h
