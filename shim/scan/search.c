#include "scan/search.h"

void search_start(struct search *search)
{
    *search = (struct search){.vectors = search_has_vectors()};
}

/* Prefers three distinct, nonzero bytes: memory is full of zeros and of runs of one byte. */
static uint32_t choose_anchor(const uint8_t *bytes, size_t size)
{
    uint32_t best = 0;
    int best_score = -1;
    for (size_t i = 0; i + ANCHOR_BYTES <= size; i++) {
        const volatile uint8_t *b = bytes + i;
        int score = !!b[0] + !!b[1] + !!b[2] + (b[0] != b[1]) + (b[1] != b[2]) + (b[0] != b[2]);
        if (score > best_score) {
            best = i;
            best_score = score;
        }
    }
    return best;
}

void search_add(struct search *search, uint32_t id, const uint8_t *bytes, size_t size)
{
    uint8_t group = 1 << search->count % SEARCH_GROUPS;
    uint32_t anchor = choose_anchor(bytes, size);
    search->patterns[search->count++] = (struct pattern){bytes, size, anchor, id};
    search->longest = size > search->longest ? size : search->longest;
    for (size_t i = 0; i < ANCHOR_BYTES; i++) {
        /* Past the end of a short pattern, any byte will do. */
        unsigned first = i < size ? bytes[anchor + i] : 0, last = i < size ? first : 255;
        for (unsigned byte = first; byte <= last; byte++) {
            search->groups[i][byte] |= group;
            search->low[i][byte & 15] |= group;
            search->high[i][byte >> 4] |= group;
        }
    }
}

static inline unsigned groups_at(const struct search *search, const uint8_t *bytes)
{
    return search->groups[0][bytes[0]] & search->groups[1][bytes[1]] & search->groups[2][bytes[2]];
}

static inline void compare(const struct haystack *haystack, const struct pattern *pattern,
                           size_t start)
{
    size_t end = start + pattern->size;
    if (end <= haystack->size && end > haystack->searched &&
        start + haystack->unsearched < haystack->size &&
        bytes_equal(haystack->bytes + start, pattern->bytes, pattern->size))
        haystack->found(haystack->context, pattern->id, start);
}

void search_confirm(const struct search *search, const struct haystack *haystack, size_t position)
{
    unsigned groups = groups_at(search, haystack->bytes + position);
    for (; groups; groups &= groups - 1) {
        for (size_t i = __builtin_ctz(groups); i < search->count; i += SEARCH_GROUPS) {
            const struct pattern *pattern = &search->patterns[i];
            if (position >= pattern->anchor)
                compare(haystack, pattern, position - pattern->anchor);
        }
    }
}

void search_run(const struct search *search, const struct haystack *haystack)
{
    if (!search->count)
        return;
    if (search->vectors) {
        search_with_vectors(search, haystack);
        return;
    }
    for (size_t position = 0; position < haystack->size; position++)
        if (unlikely(groups_at(search, haystack->bytes + position)))
            search_confirm(search, haystack, position);
}

void search_run_unpadded(const struct search *search, const struct haystack *haystack)
{
    size_t room = -((uintptr_t)haystack->bytes + haystack->size) % PAGE_BYTES_MIN;
    if (room >= SEARCH_PADDING) {
        search_run(search, haystack);
        return;
    }
    /* The last bytes serve as padding. Matches that end in them are compared one by one. */
    struct haystack head = *haystack;
    size_t cut = haystack->size < SEARCH_PADDING ? haystack->size : SEARCH_PADDING;
    head.size -= cut;
    head.unsearched -= head.unsearched < cut ? head.unsearched : cut;
    search_run(search, &head);
    for (const struct pattern *each = search->patterns; each < search->patterns + search->count;
         each++)
        for (size_t end = head.size + 1; end <= haystack->size; end++)
            if (end >= each->size)
                compare(haystack, each, end - each->size);
}
