#include "heap/mappings.h"

const struct mapping *mappings_find(const struct mappings *mappings, uint64_t address)
{
    const struct mapping *mapping = array_last_at_most(&mappings->list, start, address);
    return mapping && address < mapping->end ? mapping : NULL;
}

size_t mappings_first_after(const struct mappings *mappings, uint64_t address)
{
    const struct mapping *before = array_last_at_most(&mappings->list, start, address);
    return before ? before - mappings->list.items + (before->end <= address) : 0;
}

/* Puts `count` mappings in place of those from `first` to `end`. */
static void splice(struct mappings *mappings, size_t first, size_t end, const struct mapping *parts,
                   size_t count)
{
    for (size_t i = first; i < end; i++) {
        const struct mapping *old = &mappings->list.items[i];
        mappings->allocator_bytes -= old->allocators ? old->end - old->start : 0;
    }
    size_t after = mappings->list.count - end;
    array_extend(&mappings->list, first + count + after + 1);
    struct mapping *list = mappings->list.items;
    memmove(list + first + count, list + end, after * sizeof *list);
    mappings->list.count = first + count + after;
    for (size_t i = 0; i < count; i++) {
        list[first + i] = parts[i];
        mappings->allocator_bytes += parts[i].allocators ? parts[i].end - parts[i].start : 0;
    }
}

static void replace(struct mappings *mappings, struct mapping range, bool keep)
{
    if (range.start >= range.end)
        return;
    const struct mapping *list = mappings->list.items;
    size_t first = mappings_first_after(mappings, range.start), end = first;
    while (end < mappings->list.count && list[end].start < range.end)
        end++;

    struct mapping parts[3];
    size_t count = 0;
    if (first < end && list[first].start < range.start) {
        parts[count] = list[first];
        parts[count++].end = range.start;
    }
    if (keep)
        parts[count++] = range;
    if (first < end && list[end - 1].end > range.end) {
        parts[count] = list[end - 1];
        parts[count++].start = range.end;
    }
    splice(mappings, first, end, parts, count);
}

void mappings_add(struct mappings *mappings, struct mapping mapping)
{
    replace(mappings, mapping, true);
}

void mappings_remove(struct mappings *mappings, uint64_t start, uint64_t end)
{
    replace(mappings, (struct mapping){.start = start, .end = end}, false);
}
