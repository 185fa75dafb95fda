ANALYZER_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/analyzer $(JSON_CFLAGS) $(DW_CFLAGS) $(ZSTD_CFLAGS)
ANALYZER_LIBS = libanalyzer.a $(JSON_LIBS) $(DW_LIBS) $(ZSTD_LIBS) $(DEMANGLE_LIBS) -lm

# Everything but the commands, so that the unit tests can link it.
noinst_LIBRARIES += libanalyzer.a
libanalyzer_a_CPPFLAGS = $(ANALYZER_CPPFLAGS)
libanalyzer_a_SOURCES = \
	analyzer/base/array.c analyzer/base/array.h \
	analyzer/base/error.c analyzer/base/error.h \
	analyzer/base/map.c analyzer/base/map.h \
	analyzer/base/memory.c analyzer/base/memory.h \
	analyzer/base/names.c analyzer/base/names.h \
	analyzer/base/text.c analyzer/base/text.h

libanalyzer_a_SOURCES += \
	analyzer/symbols/symbol_file.h
