#include "output/chain_rows.h"

#include <assert.h>
#include <inttypes.h>

#include "base/short_name.h"
#include "output/chain_words.h"
#include "output/holder_words.h"

/* A branch, with what it hangs from. */
struct view {
    const struct branch *branch, *parent;
    const struct holder *root;
};

/* Adds a part to a title that has commas between them. */
static __attribute__((format(printf, 2, 3))) void add_part(char **title, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    AUTO_FREE char *before = *title, *part = vformat_string(format, arguments);
    va_end(arguments);
    *title = format_string("%s%s%s", before ?: "", before ? ", " : "", part);
}

static char *describe_pointer(const struct view *view)
{
    const struct branch *branch = view->branch, *parent = view->parent;
    const struct pointer_facts *pointer = &branch->step.pointer;
    bool in_container = !branch->skipped && parent->step.is_inside && !pointer->is_attribute;
    /* A slot's number in a library's table means nothing to the program. */
    bool has_one_index =
        branch->kind == BRANCH_BLOCKS && branch->blocks.blocks == 1 && !in_container;
    if (pointer->pattern)
        return describe_member_path(has_one_index ? pointer->member : pointer->pattern,
                                    in_container);
    /* An offset in a stack, a register or a whole variable would tell a reader nothing. */
    enum holder_kind root = view->root->kind;
    if (parent->kind == BRANCH_ROOT &&
        !(pointer->offset && (root == HOLDER_GLOBAL || root == HOLDER_MAPPING)))
        return format_string("%s", "");
    return format_string("+%" PRIu64 "%s", pointer->offset, branch->offsets_differ ? "…" : "");
}

/* Whether the root's row has named this container already. */
static bool is_whole_root(const struct view *view)
{
    const struct type *type = view->root->type;
    return view->parent->kind == BRANCH_ROOT && type && type->name &&
           type->name == view->branch->step.pointer.container;
}

static char *describe_container(const struct view *view)
{
    const struct branch *branch = view->branch;
    char *title =
        is_whole_root(view) ? NULL : short_type_name(branch->step.brief ?: branch->step.pointer.container ?: "?");
    const char *several = view->parent->blocks.blocks > 1 || branch->recursion ? " in all" : "";
    if (!title && !branch->entries)
        add_part(&title, "its storage");
    if (branch->entries)
        add_part(&title, "%s %s%s", human_count(branch->entries).text,
                 branch->entries > 1 ? "entries" : "entry", several);
    else if (branch->blocks.blocks > 1)
        add_part(&title, "%s", describe_amount(branch->blocks).text);
    else if (branch->blocks.bytes != branch->held.bytes)
        add_part(&title, "%s", human_bytes(branch->blocks.bytes).text);
    return title;
}

static char *name_blocks(const struct view *view)
{
    const struct step *step = &view->branch->step;
    if (step->is_inside && is_whole_root(view))
        return format_string("its buffer");
    if (step->brief)
        return format_string("%s", step->brief);
    const char *name = step->is_inside ? step->pointer.container ?: step->own_type
                                       : step->own_type ?: step->pointer.container;
    return name ? short_type_name(name) : NULL;
}

static char *describe_blocks(const struct view *view)
{
    const struct branch *branch = view->branch;
    const struct step *step = &branch->step;
    uint64_t count = branch->blocks.blocks;
    AUTO_FREE char *name = name_blocks(view);
    AUTO_FREE char *size = format_string("%s B", human_count(step->size).text);
    char *title = name || !branch->sizes_differ
                      ? describe_several(count, name ?: size)
                      : format_string("%s", describe_amount(branch->blocks).text);

    /* The size of a struct that is only passed on the way is of no interest. */
    bool is_sized = name && (step->is_inside || branch->ends.blocks);
    if (is_sized && count > 1 && !branch->sizes_differ)
        add_part(&title, "%s each", human_bytes(step->size).text);
    else if (is_sized && branch->blocks.bytes != branch->held.bytes)
        add_part(&title, "%s%s", human_bytes(branch->blocks.bytes).text,
                 count > 1 ? " in all" : "");
    if (step->pointer.interior && !step->pointer.container && !step->pointer.is_typed)
        add_part(&title, "entered at +%" PRIu64, step->pointer.interior);
    return title;
}

static char *describe_branch(const struct view *view)
{
    const struct branch *branch = view->branch;
    char *title =
        branch->kind == BRANCH_CONTAINER ? describe_container(view) : describe_blocks(view);
    AUTO_FREE char *link = describe_member_path(branch->link ?: "", false);
    if (branch->recursion == RECURSION_NESTED)
        add_part(&title, "nested");
    else if (branch->recursion)
        add_part(&title, "linked%s%s", *link ? " by " : "", link);
    if (branch->cycles)
        add_part(&title, "in %s", human_many(branch->cycles, "cycle").text);
    if (branch->kind == BRANCH_BLOCKS && branch->ends.blocks &&
        branch->ends.blocks < branch->blocks.blocks)
        add_part(&title, "of which %s match%s", human_count(branch->ends.blocks).text,
                 branch->ends.blocks > 1 ? "" : "es");
    return title;
}

static char *describe_closing(const struct step *target)
{
    AUTO_FREE char *name = target->own_type ? short_type_name(target->own_type) : NULL;
    return name ? format_string("back to the first %s: a cycle", name)
                : format_string("back to the first block of %s B: a cycle",
                                human_count(target->size).text);
}

static void add_note(chain_rows *rows, uint32_t depth, char *text)
{
    array_push(rows, {ROW_NOTE, depth, format_string("%s", ""), .title = text});
}

static void add_other_roots(chain_rows *rows, const struct run *run, const struct chain *chain,
                            uint32_t depth)
{
    ARRAY_EACH (holder, &chain->other_roots) {
        AUTO_FREE char *other = describe_holder(run, holder);
        add_note(rows, depth, format_string("also held by %s", other));
    }
}

/* A branch above the one at hand, and the depth of its row. */
struct ancestor {
    const struct branch *branch;
    uint32_t depth;
};

chain_rows chain_rows_make(const struct run *run, const struct chains *chains)
{
    chain_rows rows = {0};
    ARRAY(struct ancestor) path = {0};
    ARRAY_EACH (branch, &chains->tree) {
        const struct chain *chain = &chains->list.items[branch->chain];
        while (path.count > branch->depth)
            path.count--;
        if (branch->kind == BRANCH_ROOT) {
            array_push(&rows, {ROW_ROOT, 0, format_string("%s", ""),
                               describe_holder(run, &chain->root), .held = branch->held});
            array_push(&path, {.branch = branch});
            continue;
        }
        assert(path.items && path.count);
        struct view view = {branch, array_last(&path)->branch, &chain->root};
        uint32_t depth = array_last(&path)->depth + 1;
        if (branch->kind == BRANCH_CLOSING) {
            array_push(&rows, {ROW_CLOSING, depth, describe_pointer(&view),
                               .title = describe_closing(&branch->step)});
            continue;
        }
        /* A Python object's own row stands for its items and attributes too. */
        if (branch->kind == BRANCH_CONTAINER && branch->step.brief && !branch->ends.blocks &&
            !branch->skipped) {
            array_push(&path, {branch, depth - 1});
            continue;
        }
        if (branch->skipped)
            array_push(&rows, {ROW_SKIPPED, depth++, format_string("…"),
                               .title = format_string(
                                   "%s", human_many(branch->skipped, "more step").text)});
        array_push(&rows, {ROW_BLOCKS, depth, describe_pointer(&view), describe_branch(&view),
                           branch->held, branch->ends, &branch->step.origin});
        array_push(&path, {branch, depth});
        if (branch->depth == 1)
            add_other_roots(&rows, run, chain, depth + 1);
    }
    array_free(&path);
    return rows;
}

void chain_rows_free(chain_rows *rows)
{
    ARRAY_EACH (row, rows) {
        free(row->pointer);
        free(row->title);
    }
    array_free(rows);
}
