/* The viewer's page: one document with its code, its style and its first data inside it. */
#pragma once

#include <stdio.h>

#include "base/json.h"
#include "query/selection.h"

/* A page that is not `served` cannot ask for views, so it has one of each phase, owner and process.
 * It opens at the holders of `checkpoint`, unless that is null. */
void page_write(FILE *out, const struct history *history, size_t top, const char *checkpoint,
                bool served);

/* The next two make the JSON that the page is drawn from, with the wording of output/words.h. Its
 * types are in page/data/documents.js. It is not a stable interface. */

/* The parts that no filter changes: processes, checkpoints and stacks. */
json_object *run_document(const struct run *run, size_t top, const char *checkpoint);

/* The figures of the blocks that a filter selects, and their timeline within `window`. Null if the
 * filter names something that the run does not have, such as an owner. */
json_object *view_document(const struct history *history, const filter *terms, struct range window,
                           struct error *error);
json_object *selection_document(const struct selection *selection, struct range window);

/* 128 random bits, in hexadecimal. */
struct secret {
    char text[33];
};

struct secret secret_new(void);

/* The files of page/, by their paths in it, which `embed` compiles in. A null name ends them. */
extern const struct page_file {
    const char *name, *text;
} page_files[];
