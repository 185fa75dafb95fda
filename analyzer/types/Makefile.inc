libanalyzer_a_SOURCES += \
	%D%/call.h \
	%D%/cxx_calls.c \
	%D%/cxx_names.c %D%/cxx_names.h \
	%D%/cxx_parts.c %D%/cxx_parts.h \
	%D%/cxx_types.c \
	%D%/flow_calls.c %D%/flow_functions.c %D%/flow_handling.c %D%/flow_paths.c %D%/flow_places.c \
	%D%/flow_reach.c %D%/flow_search.h %D%/flow_sizes.c %D%/flow_state.h \
	%D%/libc_calls.c %D%/libc_calls.h \
	%D%/library.h \
	%D%/local.h \
	%D%/result_flow.c %D%/result_flow.h \
	%D%/rust_calls.c \
	%D%/rust_names.c %D%/rust_names.h \
	%D%/rust_parts.c %D%/rust_parts.h \
	%D%/rust_types.c \
	%D%/type.c %D%/type.h \
	%D%/type_entry.c %D%/type_entry.h \
	%D%/type_making.c %D%/type_making.h \
	%D%/type_reader.c %D%/type_reader.h
