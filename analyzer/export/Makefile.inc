libanalyzer_a_SOURCES += \
	%D%/csv.c \
	%D%/export.c %D%/export.h \
	%D%/folded.c \
	%D%/massif.c \
	%D%/otlp.c \
	%D%/otlp_request.c %D%/otlp_request.h \
	%D%/trace_event.c \
	%D%/tracks.c %D%/tracks.h

if WITH_PROTOBUF_C
libanalyzer_a_SOURCES += %D%/pprof.c
nodist_libanalyzer_a_SOURCES += %D%/pprof.pb-c.c %D%/pprof.pb-c.h
BUILT_SOURCES = %D%/pprof.pb-c.h
else
libanalyzer_a_SOURCES += %D%/pprof_missing.c
endif

CLEANFILES = $(nodist_libanalyzer_a_SOURCES)
EXTRA_DIST += analyzer/export/pprof.proto

analyzer/export/pprof.pb-c.c: analyzer/export/pprof.pb-c.h ;
analyzer/export/pprof.pb-c.h: analyzer/export/pprof.proto
	$(AM_V_GEN)$(MKDIR_P) analyzer && \
	$(PROTOC_C) --proto_path='$(srcdir)/analyzer' --c_out=analyzer export/pprof.proto
