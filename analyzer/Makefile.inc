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
	analyzer/symbols/cursor.h \
	analyzer/symbols/debug_info.c analyzer/symbols/debug_info.h \
	analyzer/symbols/demangle.c analyzer/symbols/demangle.h \
	analyzer/symbols/dwarf_image.c analyzer/symbols/dwarf_image.h \
	analyzer/symbols/dwarf_names.c analyzer/symbols/dwarf_names.h \
	analyzer/symbols/elf_file.c analyzer/symbols/elf_file.h \
	analyzer/symbols/line_table.c analyzer/symbols/line_table.h \
	analyzer/symbols/locate.c analyzer/symbols/locate.h \
	analyzer/symbols/ranges.c analyzer/symbols/ranges.h \
	analyzer/symbols/source_path.c analyzer/symbols/source_path.h \
	analyzer/symbols/symbol_file.c analyzer/symbols/symbol_file.h \
	analyzer/symbols/symbol_table.c analyzer/symbols/symbol_table.h
