libanalyzer_a_SOURCES += \
	%D%/cursor.h \
	%D%/debug_folders.c %D%/debug_folders.h \
	%D%/debug_info.c %D%/debug_info.h \
	%D%/debug_servers.h \
	%D%/demangle.c %D%/demangle.h \
	%D%/dwarf_copy.c %D%/dwarf_copy.h \
	%D%/dwarf_index.c %D%/dwarf_index.h \
	%D%/dwarf_names.c %D%/dwarf_names.h \
	%D%/dwarf_package.c %D%/dwarf_package.h \
	%D%/elf_file.c %D%/elf_file.h \
	%D%/line_table.c %D%/line_table.h \
	%D%/locate.c %D%/locate.h \
	%D%/mini_debug_info.c %D%/mini_debug_info.h \
	%D%/module_code.c %D%/module_code.h \
	%D%/ranges.c %D%/ranges.h \
	%D%/split_units.c %D%/split_units.h \
	%D%/symbol_file.c %D%/symbol_file.h \
	%D%/symbol_table.c %D%/symbol_table.h \
	%D%/variables.c %D%/variables.h

if WITH_DEBUGINFOD
libanalyzer_a_SOURCES += %D%/debug_servers.c
else
libanalyzer_a_SOURCES += %D%/debug_servers_missing.c
endif
