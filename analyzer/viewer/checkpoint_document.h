/* What the page says of checkpoints. The run's document has a summary of each, and the rest is in a
 * document for each checkpoint. Their types are in page/data/checkpoints.js. */
#pragma once

#include "output/heap_json.h"
#include "viewer/page.h"

/* What a replay must find out for the page, whose lists are cut at `top`. */
struct question page_question(size_t top);

void add_checkpoints(struct json_writer *writer, json_object *object, const struct process *process,
                     const struct page_source *source);

/* By the name that its summary gives. Null if no checkpoint has that name. */
json_object *checkpoint_document(const struct page_source *source, const char *name);

/* For a file: hands `put` as many of those documents as there is room for, the most telling first.
 */
void put_checkpoint_documents(FILE *out, const struct page_source *source,
                              void (*put)(FILE *out, const char *name, json_object *document));

/* The parts of such a document, for the two tabs. The checkpoint has no error. */
void add_holders_tab(struct json_writer *writer, json_object *object,
                     const struct checkpoint *checkpoint, size_t top);
void add_types_tab(struct json_writer *writer, json_object *object, const struct process *process,
                   const struct checkpoint *checkpoint);

/* `member`, and the short name of its `container` or null. */
void add_member_words(const struct run *run, json_object *object, const struct member_name *member);
