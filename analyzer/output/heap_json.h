/* Stacks and checkpoints, in the form that every command's JSON gives them. */
#pragma once

#include "base/json.h"
#include "model/figures.h"
#include "model/run.h"
#include "output/terminal.h"

enum {
    JSON_SCHEMA = 1
};

struct json_writer {
    const struct run *run;
    /* For the viewer: a stack is its number, a holder is its words, and chains gain theirs. */
    bool for_page;
    ARRAY(json_object *) frames; /* by frame: an array of its functions, shared by every stack */
};

void json_writer_free(struct json_writer *writer);

/* A document with `schema`, `complete` and `incomplete_reasons`. */
json_object *json_document(const struct run *run);

/* Each of these adds its keys to an object. */
void json_add_identity(json_object *object, const struct process *process);
void json_add_owners(json_object *object, const struct process *process);
void json_add_site_figures(json_object *object, const struct tally *site);
void json_add_stack(struct json_writer *writer, json_object *object, uint32_t stack);
void json_add_origin(struct json_writer *writer, json_object *object, const struct origin *origin);

/* PREFIXblocks and PREFIXbytes. */
void json_add_amount(json_object *object, const char *prefix, struct amount amount);

/* Like json_put_text, but frees the text. */
void json_put_owned(json_object *parent, const char *key, char *text);

/* A checkpoint, whole or in parts. Each adds its keys to an object. */
void json_add_checkpoint(struct json_writer *writer, json_object *object,
                         const struct process *process, const struct checkpoint *checkpoint);

/* `resident`, which is null if the trace lacks it; and its `advice` alone. */
void json_put_resident(struct json_writer *writer, json_object *parent,
                       const struct resident *resident);
void json_put_advice(struct json_writer *writer, json_object *object,
                     const struct resident *resident);

/* Its dominators, holders and types. */
void json_add_holders(struct json_writer *writer, json_object *object,
                      const struct checkpoint *checkpoint);
void json_add_member(json_object *object, const struct member_name *member);
void json_put_type(struct json_writer *writer, json_object *object, const char *name);

/* What the checkpoint could not see: its error, running threads and unread memory. */
void json_add_blind_spots(json_object *object, const struct checkpoint *checkpoint);

void json_add_root(json_object *object, const struct root *root);
void json_add_left_behind(struct json_writer *writer, json_object *object,
                          const struct sentinel *sentinel);
void json_add_sentinel(struct json_writer *writer, json_object *object,
                       const struct checkpoint *checkpoint, const struct sentinel *sentinel);
void json_add_leaks(struct json_writer *writer, json_object *object,
                    const struct checkpoint *checkpoint, size_t top);
void json_put_exempted(struct json_writer *writer, json_object *parent, const exempted_list *list,
                       size_t top);
void json_add_difference(struct json_writer *writer, json_object *object,
                         const struct process *process, const struct checkpoint *checkpoint);
