/* The viewer's page: one document with its code, its style and its first data inside it. */
#pragma once

#include <pthread.h>
#include <stdio.h>

#include "base/json.h"
#include "query/selection.h"

/* What a page is made from. */
struct page_source {
    const struct history *history;
    const char *path; /* of its trace, as the user gave it */
    const char *copy; /* or null; see struct replay_options */
    bool is_piped;    /* so no command can name it, and only a copy can be read again */
    /* Another trace, to compare it with; or null. */
    const struct history *base;
    const char *base_path;
    size_t top;             /* where a checkpoint's lists are cut; 0 is nowhere */
    const char *checkpoint; /* at whose holders it opens, or null */
    /* If not, it cannot ask for anything. It then has a view of each phase, owner and process. */
    bool served;
    /* A server holds this while it makes a document, since even reading a run fills its caches. */
    pthread_mutex_t *lock;
};

void page_write(FILE *out, const struct page_source *source);

/* The rest make the JSON that the page is drawn from, with the wording of output/words.h. Its types
 * are in page/data. It is not a stable interface. */

/* The parts that no filter changes: processes, checkpoints and stacks. */
json_object *run_document(const struct page_source *source);

/* The documents that only one tab needs. A file has them all, and a server makes each when the page
 * first asks for it. A null name ends them. */
extern const struct tab_document {
    const char *name;
    json_object *(*make)(const struct page_source *source);
    bool replays; /* it reads the trace again, and lets go of the lock meanwhile */
} tab_documents[];

json_object *findings_document(const struct page_source *source);
json_object *resident_document(const struct page_source *source);
json_object *changes_document(const struct page_source *source);

/* The figures of the blocks that a filter selects, and their timeline within `window`. Null if the
 * filter names something that the run does not have, such as an owner.
 *
 * `moments` is for a page that can filter by time. The timeline then names the moment of each
 * point's maximum, and the figures are those of selection_measure_when_live. */
json_object *view_document(const struct history *history, const filter *terms, struct range window,
                           bool moments, struct error *error);
json_object *selection_document(struct selection *selection, struct range window, bool moments);

/* 128 random bits, in hexadecimal. */
struct secret {
    char text[33];
};

struct secret secret_new(void);

/* The files of page/, by their paths in it, which `embed` compiles in. A null name ends them. */
extern const struct page_file {
    const char *name, *text;
} page_files[];
