#include "viewer/checkpoint_document.h"

#include <inttypes.h>

#include "output/words.h"

enum {
    /* Unless nothing is cut, a file takes no more checkpoints' documents once it has both. */
    CHECKPOINTS_IN_A_FILE = 8,
    BYTES_IN_A_FILE = 2 << 20,
};

struct question page_question(size_t top)
{
    /* Its rows are those of the text, and not of the JSON. */
    return (struct question){top, .kind_folding = FOLD_TO_USER,
                             .extras = EXTRA_HOLDERS | EXTRA_GROWTH | EXTRA_DETAILS};
}

/* A process that execs has one pid for several images, so the stamp must tell them apart. */
static char *document_name(const struct process *process, const struct checkpoint *checkpoint)
{
    return format_string("checkpoint-%u-%" PRIu64 "-%td", process->facts.pid, checkpoint->stamp,
                         checkpoint - process->checkpoints.items);
}

static const struct checkpoint *asked_checkpoint(const struct page_source *source,
                                                 const struct process *process)
{
    return source->checkpoint ? process_fullest_checkpoint(process, source->checkpoint) : NULL;
}

static json_object *summary_of(const struct run *run, const struct process *process,
                               const struct checkpoint *checkpoint)
{
    json_object *object = json_new_object();
    json_put_owned(object, "document", document_name(process, checkpoint));
    json_put_text(object, "name", checkpoint->name);
    json_put_number(object, "occurrence", checkpoint->occurrence);
    json_put_owned(object, "label", describe_checkpoint(process, checkpoint));
    json_put_bool(object, "judges_leaks", checkpoint->judges_leaks);
    json_put_number(object, "time_ns", run_time(run, checkpoint->stamp));
    json_put_number(object, "pause_ns", checkpoint->pause_ns);
    json_add_amount(object, "live_", checkpoint->live);
    json_add_amount(object, "lost_", leaks_total(&checkpoint->lost));
    json_put_number(object, "unreachable_bytes", checkpoint->unreachable.bytes);
    if (checkpoint->difference.since)
        json_put_number(object, "new_bytes", checkpoint->difference.added.amount.bytes);
    json_put_bool(object, "doubtful", checkpoint_in_doubt(checkpoint));
    json_put_text(object, "error", checkpoint->error ? checkpoint_error(checkpoint) : NULL);
    json_put_bool(object, "failed", checkpoint->error && checkpoint->error != SCAN_DROPPED);
    json_object *held = json_put_array(object, "held_sentinels");
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        if (!checkpoint->error && sentinel_held(sentinel))
            json_put_text(held, NULL, sentinel->name);
    return object;
}

void add_checkpoints(struct json_writer *writer, json_object *object, const struct process *process,
                     const struct page_source *source)
{
    json_object *checkpoints = json_put_array(object, "checkpoints");
    const struct checkpoint *asked = asked_checkpoint(source, process);
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        json_object *item = summary_of(writer->run, process, checkpoint);
        json_put_bool(item, "asked", checkpoint == asked);
        json_put(checkpoints, NULL, json_sealed(item));
    }
}

static json_object *document_of(const struct page_source *source, const struct process *process,
                                const struct checkpoint *checkpoint)
{
    CLEANUP(json_writer_free)
    struct json_writer writer = {.run = source->history->run, .for_page = true};
    json_object *document = json_new_object();
    CLEANUP(word_list_free) word_list warnings = describe_blind_spots(process, checkpoint);
    json_put_texts(document, "warnings", &warnings);
    if (checkpoint->error || !checkpoint->details)
        return document;
    json_object *scan = json_put_object(document, "scan");
    uint32_t since = checkpoint->difference.since;
    json_put_owned(scan, "since",
                   since ? describe_checkpoint(process, &process->checkpoints.items[since - 1])
                         : NULL);
    add_holders_tab(&writer, scan, checkpoint, source->top);
    add_types_tab(&writer, scan, process, checkpoint);
    return document;
}

json_object *checkpoint_document(const struct page_source *source, const char *name)
{
    ARRAY_EACH (process, &source->history->run->processes) {
        ARRAY_EACH (checkpoint, &(*process)->checkpoints) {
            AUTO_FREE char *own = document_name(*process, checkpoint);
            if (strcmp(own, name) == 0)
                return document_of(source, *process, checkpoint);
        }
    }
    return NULL;
}

/* Those of no note are ranked below these, in an order that spreads them over the run. */
enum {
    RANK_NOTABLE = 64, /* in its process */
    RANK_LAST_HOLDING, /* a sentinel */
    RANK_ASKED,
};

struct listed {
    const struct process *process;
    const struct checkpoint *checkpoint;
    unsigned rank; /* for a place in a file; the highest goes first */
    size_t order;  /* among the run's */
};

typedef ARRAY(struct listed) listed_checkpoints;

static bool holds_sentinel(const struct checkpoint *checkpoint)
{
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        if (!checkpoint->error && sentinel_held(sentinel))
            return true;
    return false;
}

static int by_rank(const void *first, const void *second)
{
    const struct listed *a = first, *b = second;
    return COMPARE(b->rank, a->rank)
               ?: COMPARE(b->checkpoint->live.bytes, a->checkpoint->live.bytes)
               ?: COMPARE(b->order, a->order);
}

static void rank_checkpoints(listed_checkpoints *list, const struct page_source *source,
                             const struct process *process)
{
    const struct checkpoint *asked = asked_checkpoint(source, process);
    const struct checkpoint *fullest = process_fullest_checkpoint(process, NULL), *holding = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints)
        holding = holds_sentinel(checkpoint) ? checkpoint : holding;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        bool is_notable = checkpoint == fullest || checkpoint->judges_leaks ||
                          checkpoint == array_last(&process->checkpoints);
        unsigned rank = checkpoint == asked     ? RANK_ASKED
                        : checkpoint == holding ? RANK_LAST_HOLDING
                        : is_notable            ? RANK_NOTABLE
                                                : __builtin_ctzll(list->count + 1);
        size_t order = list->count;
        array_push(list, {process, checkpoint, rank, order});
    }
}

void put_checkpoint_documents(FILE *out, const struct page_source *source,
                              void (*put)(FILE *out, const char *name, json_object *document))
{
    listed_checkpoints list = {0};
    ARRAY_EACH (process, &source->history->run->processes)
        rank_checkpoints(&list, source, *process);
    array_sort(&list, by_rank);
    size_t size = 0, count = 0;
    ARRAY_EACH (one, &list) {
        if (source->top && size >= BYTES_IN_A_FILE && count >= CHECKPOINTS_IN_A_FILE)
            break;
        json_object *document = json_sealed(document_of(source, one->process, one->checkpoint));
        AUTO_FREE char *name = document_name(one->process, one->checkpoint);
        size += json_printed_size(document);
        count++;
        put(out, name, document);
    }
    array_free(&list);
}
