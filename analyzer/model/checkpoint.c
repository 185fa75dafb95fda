#include "model/checkpoint.h"

#include "model/details.h"

const char *const place_names[PLACES] = {"live", "stack", "static", "mapping", "residue"};

const char *checkpoint_error(const struct checkpoint *checkpoint)
{
    switch (checkpoint->error) {
    case ECANCELED:
        return "the trace has only a part of it";
    case SCAN_DROPPED:
        return "--max-size dropped its scan from the trace";
    case EOVERFLOW:
        return "the heap has more than two billion pointers";
    case ENOENT:
    case EACCES:
    case EPERM:
        return "the process may not read its own memory, or has no /proc";
    default:
        return strerror(checkpoint->error);
    }
}

bool occurrence_matches(const char *name, uint32_t occurrence, const char *wanted)
{
    size_t length = strlen(name);
    if (strncmp(wanted, name, length) != 0)
        return false;
    AUTO_FREE char *number = format_string("#%u", occurrence);
    return !wanted[length] || strcmp(wanted + length, number) == 0;
}

const struct sentinel *checkpoint_sentinel(const struct checkpoint *checkpoint, const char *name)
{
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        if (strcmp(sentinel->name, name) == 0)
            return sentinel;
    return NULL;
}

const struct root *checkpoint_root(const struct checkpoint *checkpoint, const char *name)
{
    ARRAY_EACH (root, &checkpoint->roots)
        if (strcmp(root->total.name, name) == 0)
            return root;
    return NULL;
}

int exempted_by_bytes(const void *first, const void *second)
{
    const struct exempted *a = first, *b = second;
    return COMPARE(b->amount.bytes, a->amount.bytes) ?: COMPARE(a->stack, b->stack) ?: COMPARE(a->how, b->how);
}

static void free_lost_set(struct lost_set *set)
{
    array_free(&set->routes);
    array_free(&set->blocks);
    array_free(&set->edges);
}

static void free_set(struct block_set *set)
{
    array_free(&set->sites);
    array_free(&set->holders);
    ARRAY_EACH (share, &set->members)
        array_free(&share->inner);
    array_free(&set->members);
    array_free(&set->types);
}

static void free_details(struct details *details)
{
    if (!details)
        return;
    ARRAY_EACH (type, &details->types) {
        array_free(&type->lines);
        array_free(&type->holders);
    }
    array_free(&details->types);
    array_free(&details->all_types);
    ARRAY_EACH (holder, &details->holders)
        array_free(&holder->own_types);
    array_free(&details->holders);
    free(details);
}

void checkpoint_free(struct checkpoint *checkpoint)
{
    ARRAY_EACH (root, &checkpoint->roots) {
        array_free(&root->owners);
        array_free(&root->phases);
    }
    ARRAY_EACH (sentinel, &checkpoint->sentinels) {
        ARRAY_EACH (root, &sentinel->roots)
            chains_free(&root->chains);
        array_free(&sentinel->roots);
        array_free(&sentinel->groups);
        array_free(&sentinel->freed_sites);
        map_free(&sentinel->freed_index);
        chains_free(&sentinel->chains);
    }
    array_free(&checkpoint->threads);
    array_free(&checkpoint->roots);
    array_free(&checkpoint->sentinels);
    array_free(&checkpoint->dominators);
    array_free(&checkpoint->holders);
    array_free(&checkpoint->types);
    array_free(&checkpoint->lost.sites);
    cycle_list_free(&checkpoint->lost.cycles);
    free_lost_set(&checkpoint->lost.own);
    free_lost_set(&checkpoint->lost.inherited);
    array_free(&checkpoint->lost.exempted);
    chains_free(&checkpoint->lost.chains);
    free_set(&checkpoint->difference.added);
    free_set(&checkpoint->difference.survivors);
    chains_free(&checkpoint->answer);
    ARRAY_EACH (share, &checkpoint->containers) {
        array_free(&share->sites);
        array_free(&share->chain.steps);
    }
    array_free(&checkpoint->containers);
    free_details(checkpoint->details);
    array_free(&checkpoint->resident.pinning_sites);
    array_free(&checkpoint->resident.mappings);
    array_free(&checkpoint->resident.remedies);
}
