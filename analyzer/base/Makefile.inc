libanalyzer_a_SOURCES += \
	%D%/array.h \
	%D%/aside.c %D%/aside.h \
	%D%/bits.h \
	%D%/columns.c %D%/columns.h \
	%D%/entry_bytes.h \
	%D%/error.c %D%/error.h \
	%D%/json.c %D%/json.h \
	%D%/json_input.c %D%/json_input.h \
	%D%/json_text.c %D%/json_text.h \
	%D%/map.c %D%/map.h \
	%D%/memory.c %D%/memory.h \
	%D%/name_simplify.c %D%/name_simplify.h \
	%D%/name_tree.c %D%/name_tree.h \
	%D%/names.c %D%/names.h \
	%D%/now.h \
	%D%/queue.h \
	%D%/relay.c %D%/relay.h \
	%D%/short_name.c %D%/short_name.h \
	%D%/sink.h \
	%D%/spelling.c %D%/spelling.h \
	%D%/text.c %D%/text.h \
	%D%/text_file.c %D%/text_file.h \
	%D%/units.c %D%/units.h
