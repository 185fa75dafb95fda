#include "output/chain_words.h"

#include <inttypes.h>

#include "base/short_name.h"
#include "base/text.h"
#include "output/holder_words.h"

enum {
    LOOP_BLOCKS_MAX = 6
};

static char *describe_thread(const struct holder *holder)
{
    if (!holder->tid)
        return format_string("a thread that is not running");
    return holder->name ? format_string("thread \"%s\" (%u)", holder->name, holder->tid)
                        : format_string("thread %u", holder->tid);
}

static char *describe_thread_part(const char *part, const struct holder *holder)
{
    AUTO_FREE char *thread = describe_thread(holder);
    return format_string("%s of %s", part, thread);
}

/* Without its path, a static of Rust's library would pass for one of the program's. */
static char *shorten_variable(const char *name)
{
    return starts_with(name, "std::") ? format_string("%s", name) : short_type_name(name);
}

static char *describe_place(const struct run *run, const struct holder *holder)
{
    AUTO_FREE char *site = holder->stack ? describe_site(run, holder->stack) : NULL;
    const char *full_name = holder->variable ?: holder->kind == HOLDER_GLOBAL ? holder->name : NULL;
    AUTO_FREE char *variable = full_name ? shorten_variable(full_name) : NULL;
    switch (holder->kind) {
    case HOLDER_NAMED:
        return format_string("root \"%s\"", holder->name);
    case HOLDER_GLOBAL:
        return holder->name ? format_string("global %s in %s", variable, holder->module ?: "?")
                            : format_string("static data of %s", holder->module ?: "?");
    case HOLDER_THREAD_LOCAL: {
        AUTO_FREE char *part = format_string("thread-local %s", variable ?: "data");
        return describe_thread_part(part, holder);
    }
    case HOLDER_MAPPING:
        return site ? format_string("memory mapped by %s", site)
                    : format_string("mapped memory of unknown origin");
    case HOLDER_STACK:
        return describe_thread_part("stack", holder);
    case HOLDER_REGISTERS:
        return describe_thread_part("registers", holder);
    case HOLDER_KERNEL:
        return format_string("%s data in the kernel", holder->name ?: "event");
    case HOLDER_LOADER:
        return format_string("the dynamic loader");
    case HOLDER_PIECES:
        return format_string("the live pieces that are cut from it");
    case HOLDER_EXEMPTION:
        return format_string(holder->exemption == EXEMPT_REGION
                                 ? "a root region"
                                 : "nothing (ignored by the program)");
    default:
        return format_string("nothing (lost)");
    }
}

const char *article_of(const char *name)
{
    return *name && strchr("AEIOaeio", *name) ? "an" : "a";
}

/* ", a Server", or an empty text. */
static char *describe_holder_type(const struct holder *holder)
{
    const char *full_name = holder->type ? holder->type->name : NULL;
    AUTO_FREE char *name =
        full_name && !starts_with(full_name, "{unnamed") ? short_type_name(full_name) : NULL;
    return name ? format_string(", %s %s", article_of(name), name) : format_string("%s", "");
}

static bool is_main_thread(const struct run *run, uint32_t tid)
{
    ARRAY_EACH (process, &run->processes)
        if ((*process)->facts.pid == tid)
            return true;
    return false;
}

char *describe_holder(const struct run *run, const struct holder *holder)
{
    AUTO_FREE char *type = describe_holder_type(holder);
    if (holder_is_earlier(holder)) {
        AUTO_FREE char *function = holder->function ? bare_function_name(holder->function) : NULL;
        return format_string("%s%s%s%s from " EARLIER_MEMORY, function ?: "", function ? ": " : "",
                             holder->variable ?: "memory", type);
    }
    if (!holder->function) {
        AUTO_FREE char *place = describe_place(run, holder);
        return format_string("%s%s", place, type);
    }
    AUTO_FREE char *function = bare_function_name(holder->function);
    AUTO_FREE char *thread = describe_thread(holder);
    const char *storage = holder->kind == HOLDER_GLOBAL         ? "static "
                          : holder->kind == HOLDER_THREAD_LOCAL ? "thread-local "
                                                                : "";
    bool names_thread = holder->tid && !is_main_thread(run, holder->tid);
    const char *unnamed =
        holder->kind == HOLDER_REGISTERS ? "an unnamed local in a register" : "an unnamed local";
    return format_string("%s: %s%s%s%s%s", function, storage, holder->variable ?: unnamed, type,
                         names_thread ? ", in " : "", names_thread ? thread : "");
}

char *describe_member_path(const char *path, bool in_container)
{
    bool is_indexed = *path == '[';
    return format_string("%s%s%s", in_container && !is_indexed ? "[·]" : "",
                         *path && !is_indexed ? "." : "", path);
}

char *describe_chains_left_out(const struct chains *chains)
{
    if (chains->shapes <= chains->list.count)
        return NULL;
    struct amount rest = chains->ends;
    ARRAY_EACH (chain, &chains->list)
        rest = amount_less(rest, chain->ends);
    return format_string("Not shown: %s, to %s",
                         human_many(chains->shapes - chains->list.count, "more shape").text,
                         describe_amount(rest).text);
}

char *describe_cycle_loss(const struct cycle *cycle)
{
    AUTO_FREE char *behind =
        format_string(" and %s behind %s", human_bytes(cycle->behind.bytes).text,
                      cycle->count > 1 ? "them" : "it");
    return format_string("%s lost in %s%s%s", human_bytes(cycle->amount.bytes).text,
                         human_many(cycle->count, "cycle").text, cycle->behind.blocks ? "," : "",
                         cycle->behind.blocks ? behind : "");
}

static void append(char **text, char *more)
{
    AUTO_FREE char *before = *text, *after = more;
    *text = format_string("%s%s", before ?: "", after);
}

static char *describe_block(const struct step *step)
{
    if (step->brief)
        return format_string("%s", step->brief);
    return step->own_type ? short_type_name(step->own_type)
                          : format_string("%s B", human_count(step->size).text);
}

/* Adds a pointer to the path that leads from one of the program's own blocks to the next. */
static void append_pointer(char **path, const struct pointer_facts *pointer, bool in_container)
{
    if (!pointer->pattern)
        append(path, format_string("+%" PRIu64, pointer->offset));
    else if (!pointer->is_link)
        append(path,
               describe_member_path(pointer->pattern, in_container && !pointer->is_attribute));
}

/* Adds a part for each of the program's own blocks from `step` to `last`. `*path` is the pointers
 * that lead to the first, and is left with those after the last part. A loop has no end to show. */
static void add_hops(word_list *parts, const struct step *step, const struct step *last,
                     char **path, bool is_loop)
{
    uint64_t left_out = 0;
    for (; step <= last; step++) {
        bool is_end = step == last && !is_loop;
        append_pointer(path, &step->pointer, step[-1].is_inside);
        /* A smart pointer's control block may come between it and its object. */
        if (!is_end && (step->is_inside || (step < last && step[1].pointer.is_link)))
            continue;
        AUTO_FREE char *block = describe_block(step);
        AUTO_FREE char *blocks = describe_several(step->repeats, block);
        if (is_end && left_out)
            array_push(parts, format_string("→ %s", human_many(left_out, "more block").text));
        if (parts->count < LOOP_BLOCKS_MAX || is_end)
            array_push(parts, format_string("─%s→ %s", *path ?: "", blocks));
        else
            left_out += step->skipped + step->repeats;
        free(*path);
        *path = NULL;
    }
    if (is_loop && left_out)
        array_push(parts, format_string("→ %s", human_many(left_out, "more block").text));
}

word_list describe_cycle_loop(const struct cycle *cycle)
{
    const struct step *first = cycle->steps.items, *last = array_last(&cycle->steps);
    AUTO_FREE char *start = describe_block(first);
    word_list parts = {0};
    array_push(&parts, format_string("%s", start));
    AUTO_FREE char *path = NULL;
    add_hops(&parts, first + 1, last, &path, true);
    append_pointer(&path, &cycle->closing.pointer, last->is_inside);
    array_push(&parts, format_string("─%s→ %s", path ?: "", start));
    return parts;
}

word_list describe_chain_path(const struct run *run, const struct chain *chain)
{
    const struct step *first = chain->steps.items, *last = array_last(&chain->steps);
    word_list parts = {0};
    AUTO_FREE char *path = NULL;
    if (chain->root.kind == HOLDER_NOTHING) {
        array_push(&parts, describe_block(first));
        add_hops(&parts, first + 1, last, &path, false);
        return parts;
    }
    /* The root stands as a step before the first. Where a pointer is in it says little, unless that
     * is a member. */
    struct holder root = chain->root;
    root.type = NULL;
    array_push(&parts, describe_holder(run, &root));
    step_list steps = {0};
    array_add(&steps);
    array_append(&steps, first, chain->steps.count);
    steps.items[1].pointer.pattern = first->pointer.pattern ?: "";
    add_hops(&parts, steps.items + 1, array_last(&steps), &path, false);
    array_free(&steps);
    return parts;
}
