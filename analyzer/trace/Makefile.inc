libanalyzer_a_SOURCES += \
	%D%/limits.c %D%/limits.h \
	%D%/merge.c %D%/merge.h %D%/merge_lanes.h %D%/merge_state.c \
	%D%/reader.c %D%/reader.h \
	%D%/shortening.h \
	%D%/spool.c %D%/spool.h \
	%D%/spool_file.c %D%/spool_file.h \
	%D%/unpack.c %D%/unpack.h \
	%D%/writer.c %D%/writer.h
