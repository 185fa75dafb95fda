/* Rewrites a finished trace with all that other files can add to its names and types. It reads the
 * trace twice: for what it refers to, and then to copy it behind the better entries. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "symbols/symbol_file.h"

/* What came of it for one module that has frames. */
struct module_outcome {
    char *path, *build_id; /* the second is in hexadecimal, or empty */
    size_t frames, with_function, with_line;
    char *source; /* the file that its names are from; null if only the trace has them */
    bool has_binary, has_dwarf, lacks_shared_dwarf;
    size_t missing_split_units;
};

struct renaming {
    ARRAY(struct module_outcome) modules; /* those with the most frames first */
    bool wants_types;                     /* the run took a checkpoint */
    bool has_changed;
    char *gap; /* the first reason why the trace is not whole, or null. The copy is not either. */
};

int rename_trace(const char *path, const struct file_search *search, int fd,
                 void (*on_progress)(uint64_t, uint64_t), struct renaming *renaming,
                 struct error *error);
void renaming_free(struct renaming *renaming);
