libanalyzer_a_SOURCES += \
	%D%/limits.c %D%/limits.h \
	%D%/merge.c %D%/merge.h \
	%D%/reader.c %D%/reader.h \
	%D%/spool.c %D%/spool.h \
	%D%/spool_file.c %D%/spool_file.h \
	%D%/unpack.c %D%/unpack.h \
	%D%/writer.c %D%/writer.h
