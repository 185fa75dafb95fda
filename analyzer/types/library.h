/* What heapsake knows of the standard libraries: their containers, and their allocating functions.
 * Each language has a table of either, with a row for each thing that it knows. */
#pragma once

#include "symbols/debug_info.h"
#include "types/call.h"
#include "types/type_reader.h"

/* Each is called with a struct that has just been read. If it has a row, they rewrite it in place,
 * all but its key and size, and return true: flags, members and, for a part, the name. `die` is
 * null, or only a declaration, for an opaque type. */
bool cxx_adapt_type(struct type_reader *reader, Dwarf_Die *die, struct type *type);
bool rust_adapt_type(struct type_reader *reader, Dwarf_Die *die, struct type *type);

/* Each is called with the functions that a call is in. If the library's tables settle what the call
 * says, they fill in `evidence` and return true. If not, the call's result is followed instead.
 * The functions before `first` are passed over. */
bool cxx_call_evidence(struct type_reader *reader, const struct debug_frames *frames, size_t first,
                       struct call_evidence *evidence);
bool rust_call_evidence(struct type_reader *reader, const struct debug_frames *frames,
                        struct call_evidence *evidence);

/* How many of the innermost functions are a program's own allocator, inlined into a container. */
size_t cxx_inlined_allocator(struct type_reader *reader, const struct debug_frames *frames);

/* `new T[n]` puts n before elements that have to be destroyed. This is the type of such a block, or
 * null if the element needs no destructor. */
struct type *cxx_array_with_length(struct type_reader *reader, struct type *element);
