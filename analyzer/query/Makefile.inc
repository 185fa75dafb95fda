libanalyzer_a_SOURCES += \
	%D%/breakdown.c %D%/breakdown.h \
	%D%/bundles.c %D%/bundles.h \
	%D%/change.c \
	%D%/change.h \
	%D%/history.c %D%/history.h \
	%D%/inquiry.c %D%/inquiry.h \
	%D%/live_log.c %D%/live_log.h \
	%D%/parts.c %D%/parts.h \
	%D%/probe.c %D%/probe.h \
	%D%/profile.c %D%/profile.h \
	%D%/ranking.c %D%/ranking.h \
	%D%/selection.c %D%/selection.h \
	%D%/series.c %D%/series.h \
	%D%/span_writer.c %D%/span_writer.h
