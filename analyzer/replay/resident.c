/* One pass in order of address takes turns between the memory outside the blocks, and "spans": a
 * page that has blocks, a slab of several, or the full pages of one large block. Its time follows
 * the blocks and the runs, and not the pages. */
#include "replay/resident.h"

#include "replay/allocators.h"
#include "replay/image.h"
#include "replay/occupancy.h"

enum {
    PAGE_BYTES_MIN = 4 << 10,
    PAGE_BYTES_MAX = 64 << 10,
    /* A thread's heap has room for 64 MiB. One this large is taken to have a successor, so that its
     * end is not the top of its arena. Only advice depends on it. */
    FULL_HEAP_BYTES = 60 << 20,
};

#define ADDRESS_LIMIT (UINT64_C(1) << 62)

static uint64_t listed_bytes(const struct resident_notes *notes)
{
    const struct resident_run *last = notes->runs.count ? array_last(&notes->runs) : NULL;
    return last ? last->bytes_before + (last->end - last->start) : 0;
}

/* Runs that are out of order, or that the note's own figures leave no room for, end the list. */
static void add_runs(struct resident_notes *notes, const struct note *note)
{
    uint64_t address = note->numbers[0], left = note->numbers[3], page = notes->page_bytes;
    if (address >= ADDRESS_LIMIT || address % page ||
        (notes->runs.count && address < array_last(&notes->runs)->end))
        return;
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;) {
        uint64_t skipped = varint_get(&cursor), count = varint_get(&cursor);
        uint64_t room = (ADDRESS_LIMIT - address) / page;
        if (!count || skipped > room || count > MIN(room - skipped, left / page))
            return;
        address += (skipped + count) * page;
        left -= count * page;
        array_push(&notes->runs, {address - count * page, address, listed_bytes(notes)});
    }
}

void resident_notes_add(struct resident_notes *notes, const struct note *note)
{
    const uint64_t *n = note->numbers, page = n[4];
    if (note->type == NOTE_SIZE_CLASSES) {
        for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end;)
            *map_slot(&notes->size_classes, varint_get(&cursor)) = true;
    } else if (n[2] <= RESIDENT_SHIM && page >= PAGE_BYTES_MIN && page <= PAGE_BYTES_MAX &&
               !(page & (page - 1))) {
        notes->page_bytes = notes->page_bytes ?: page;
        notes->bytes_by_kind[n[2]] += n[3];
        if (n[2] == RESIDENT_ANONYMOUS)
            add_runs(notes, note);
        else if (n[2] == RESIDENT_SHARED)
            array_push(&notes->shared, {n[0], n[3]});
    }
}

void resident_notes_free(struct resident_notes *notes)
{
    array_free(&notes->runs);
    array_free(&notes->shared);
    map_free(&notes->size_classes);
}

/* What the blocks of one class pin. */
struct pins {
    struct amount amount;
    uint64_t pinned_bytes, movable_bytes, beneath_bytes;
};

struct division {
    struct resident *resident;
    const struct resident_notes *notes;
    const struct memory_map *memory;
    const struct graph *graph;
    const struct allocator *allocator;
    size_t run; /* the last that was looked at */
    struct pins *pins;
    struct map mapping_index;
    fill_list fills;
    struct heap_survey survey;
    const struct region *last_heap;
};

/* The index of the first run that ends after an address, which is near the last that was asked. */
static size_t run_after(struct division *division, uint64_t address)
{
    const struct resident_run *runs = division->notes->runs.items;
    size_t at = division->run;
    while (at && runs[at - 1].end > address)
        at--;
    while (at < division->notes->runs.count && runs[at].end <= address)
        at++;
    return division->run = at;
}

static uint64_t resident_below(struct division *division, uint64_t address)
{
    size_t at = run_after(division, address);
    if (at == division->notes->runs.count)
        return listed_bytes(division->notes);
    const struct resident_run *run = &division->notes->runs.items[at];
    return run->bytes_before + (address - MIN(address, run->start));
}

static uint64_t resident_in(struct division *division, uint64_t start, uint64_t end)
{
    uint64_t below = resident_below(division, start);
    return start < end ? resident_below(division, end) - below : 0;
}

/* `above` is the next block, or NO_NODE. */
static void count_kept(struct division *division, const struct stretch *stretch, uint64_t bytes,
                       uint32_t above)
{
    const struct graph *graph = division->graph;
    const struct region *range = stretch->range;
    struct heap_survey *survey = &division->survey;
    occupancy_add(&division->fills, bytes, 0);
    survey->reusable_bytes += stretch->held_blocks ? bytes : 0;
    if (!stretch->held_blocks || !(division->memory->image->process->facts.flags & IMAGE_GLIBC))
        return;
    survey->heaps += range != division->last_heap;
    division->last_heap = range;
    if (above != NO_NODE && graph->blocks[above].address < range->end)
        division->pins[graph->class_of[above]].beneath_bytes += bytes;
    else if (range->kind != RANGE_ALLOCATOR && range->end - range->start < FULL_HEAP_BYTES)
        survey->top_bytes += bytes;
}

static void count_mapped(struct division *division, const struct mapping *mapping, uint64_t bytes)
{
    if (!mapping || mapping->of_file || mapping->allocators)
        return;
    struct resident_mapping *site =
        array_keyed(&division->resident->mappings, &division->mapping_index, mapping->stack);
    *site = (struct resident_mapping){mapping->stack, site->bytes + bytes};
}

static void divide_outside(struct division *division, uint64_t start, uint64_t end, uint32_t above)
{
    struct resident *resident = division->resident;
    for (size_t at; (at = run_after(division, start)) < division->notes->runs.count;) {
        start = MAX(start, division->notes->runs.items[at].start);
        if (start >= end)
            return;
        struct stretch stretch = memory_map_stretch(division->memory, start);
        uint64_t bytes = resident_in(division, start, MIN(end, stretch.end));
        resident->parts[stretch.part] += bytes;
        if (stretch.part == PART_KEPT)
            count_kept(division, &stretch, bytes, above);
        else if (stretch.part == PART_MAPPINGS)
            count_mapped(division, stretch.mapping, bytes);
        start = MIN(end, stretch.end);
    }
}

/* With its header and its spare bytes. A forged block may wrap, or overlap the next. */
static inline struct extent chunk_of(const struct division *division, uint32_t index)
{
    const struct block *block = &division->graph->blocks[index];
    uint64_t address = MIN(block->address, ADDRESS_LIMIT);
    return (struct extent){address - MIN(address, division->allocator->header_bytes),
                           .end = address + MIN(MAX(block_usable(block), 1), ADDRESS_LIMIT)};
}

/* The index after the last block that begins before an address. */
static uint32_t blocks_until(const struct division *division, uint32_t index, uint64_t address)
{
    while (index < division->graph->first_piece && chunk_of(division, index).start < address)
        index++;
    return index;
}

static bool have_one_size(const struct block *first, const struct block *end)
{
    for (const struct block *block = first; block < end; block++)
        if (block_usable(block) != block_usable(first))
            return false;
    return true;
}

/* The span that has the first byte of a block which is not yet counted, from `done` on. */
static struct extent span_of(const struct division *division, uint32_t index, uint64_t done)
{
    const struct block *blocks = division->graph->blocks;
    uint64_t page = division->notes->page_bytes;
    struct extent chunk = chunk_of(division, index);
    uint64_t start = MAX(chunk.start, done) & -page;
    if (chunk.start <= start && chunk.end >= start + page && chunk.start < done)
        return (struct extent){start, .end = chunk.end & -page};
    if (division->allocator->slab_of) {
        struct block rest = blocks[index];
        rest.address = MAX(chunk.start, done);
        struct extent slab = division->allocator->slab_of(&rest, page);
        slab.start = MAX(slab.start, done);
        if (slab.start <= start && slab.end > start &&
            have_one_size(blocks + index, blocks + blocks_until(division, index, slab.end)))
            return slab;
    }
    return (struct extent){start, .end = start + page};
}

/* As resident_in, within a span that may be known to be resident as a whole, which most are. */
static uint64_t resident_in_span(struct division *division, uint64_t start, uint64_t end,
                                 bool is_whole)
{
    return is_whole ? end - MIN(start, end) : resident_in(division, start, end);
}

/* Counts the part of a block that is in `left`, and takes that off the start of `left`. */
static uint64_t divide_block(struct division *division, uint32_t index, struct extent *left,
                             bool is_whole)
{
    const struct block *block = &division->graph->blocks[index];
    uint64_t *parts = division->resident->parts;
    struct extent chunk = chunk_of(division, index);
    uint64_t start = MAX(chunk.start, left->start), end = MIN(chunk.end, left->end);
    uint64_t all = resident_in_span(division, start, end, is_whole);
    uint64_t live = resident_in_span(division, MAX(block->address, start),
                                     MIN(block->address + block_extent(block), end), is_whole);
    /* Without the shim's padding, a block of this size would have no byte to spare. */
    bool is_padded = division->notes->size_classes.count && !block->pooled &&
                     map_get(&division->notes->size_classes, block->size);
    parts[PART_LIVE] += live;
    parts[is_padded ? PART_SHIM : PART_OVERHEAD] += all - live;
    left->start = MAX(left->start, end);
    return all;
}

/* Whether its site has freed few of its blocks. The holes around those are then others'. */
static bool is_long_lived(const struct image *image, const struct block *block)
{
    const struct tally *tally = block->inherited ? NULL : &image_site(image, block)->tally;
    return tally && tally->live.blocks > tally->allocated.blocks - tally->allocated.blocks / 4;
}

/* Shares a span's free bytes equally among its blocks. */
static void share_pinned(struct division *division, uint32_t first, uint32_t end, uint64_t bytes,
                         uint64_t span_start)
{
    const struct graph *graph = division->graph;
    bool movable = true;
    for (uint32_t i = first; i < end && movable; i++)
        movable = is_long_lived(division->memory->image, &graph->blocks[i]);
    uint32_t count = MAX(end - first, 1);
    uint64_t each = bytes / count, odd = bytes % count;
    for (uint32_t i = first; i < end; i++) {
        struct pins *pins = &division->pins[graph->class_of[i]];
        uint64_t share = each + (i - first < odd);
        pins->pinned_bytes += share;
        pins->movable_bytes += movable ? share : 0;
        if (graph->blocks[i].address >= span_start)
            amount_add(&pins->amount, graph_amount(graph, i));
    }
}

static void divide_span(struct division *division, struct extent span, uint32_t first, uint32_t end)
{
    uint64_t bytes = resident_in(division, span.start, span.end), used = 0;
    struct extent left = span;
    for (uint32_t i = first; bytes && i < end; i++)
        used += divide_block(division, i, &left, bytes == span.end - span.start);
    occupancy_add(&division->fills, bytes, used);
    division->resident->parts[PART_PINNED] += bytes - used;
    if (used < bytes)
        share_pinned(division, first, end, bytes - used, span.start);
}

static void divide_anonymous(struct division *division)
{
    uint64_t done = 0;
    for (uint32_t first = 0; first < division->graph->first_piece;) {
        if (chunk_of(division, first).end <= done) {
            first++;
            continue;
        }
        struct extent span = span_of(division, first, done);
        divide_outside(division, done, span.start, first);
        uint32_t end = blocks_until(division, first + 1, span.end);
        divide_span(division, span, first, end);
        done = span.end;
        first = end - 1;
    }
    divide_outside(division, done, UINT64_MAX, NO_NODE);
}

static int by_pinned(const void *first, const void *second)
{
    const struct pinning_site *a = first, *b = second;
    return COMPARE(b->pinned_bytes, a->pinned_bytes) ?: COMPARE(a->stack, b->stack);
}

struct line_pins {
    uint32_t stack;
    uint64_t movable_bytes, beneath_bytes;
};

/* The list goes by whole stacks, as every list of sites does. Advice goes by the user's lines. */
static void rank_sites(struct division *division)
{
    const struct graph *graph = division->graph;
    struct resident *resident = division->resident;
    struct heap_survey *survey = &division->survey;
    ARRAY(struct line_pins) lines = {0};
    struct map by_stack = {0}, by_line = {0};
    for (size_t i = 0; i < graph->classes.count; i++) {
        const struct pins *pins = &division->pins[i];
        uint32_t stack = graph->classes.items[i].origin.stack;
        if (pins->pinned_bytes) {
            struct pinning_site *site = array_keyed(&resident->pinning_sites, &by_stack, stack);
            site->stack = stack;
            site->pinned_bytes += pins->pinned_bytes;
            amount_add(&site->amount, pins->amount);
        }
        struct line_pins *line = array_keyed(&lines, &by_line, graph->classes.items[i].user_hash);
        *line = (struct line_pins){stack, line->movable_bytes + pins->movable_bytes,
                                   line->beneath_bytes + pins->beneath_bytes};
        survey->movable_bytes += pins->movable_bytes;
    }
    graph_rank(graph, &resident->pinning_sites, by_pinned);

    uint64_t most = 0;
    ARRAY_EACH (line, &lines) {
        survey->movable_lines += line->movable_bytes > survey->movable_bytes / 20;
        survey->movable_stack = line->movable_bytes > most ? line->stack : survey->movable_stack;
        raise_to(&most, line->movable_bytes);
        if (line->beneath_bytes > resident->topmost_site.pinned_bytes)
            resident->topmost_site =
                (struct pinning_site){line->stack, .pinned_bytes = line->beneath_bytes};
    }
    array_free(&lines);
    map_free(&by_stack);
    map_free(&by_line);
}

void resident_divide(struct resident *resident, const struct resident_notes *notes,
                     const struct memory_map *memory)
{
    static const enum resident_part parts[] = {[RESIDENT_FILE] = PART_FILES,
                                               [RESIDENT_STATIC] = PART_STATIC,
                                               [RESIDENT_SHARED] = PART_MAPPINGS,
                                               [RESIDENT_SHIM] = PART_SHIM};
    if (!notes->page_bytes)
        return;
    for (size_t kind = 0; kind < COUNT_OF(parts); kind++) {
        resident->total_bytes += notes->bytes_by_kind[kind];
        resident->parts[parts[kind]] += kind == RESIDENT_ANONYMOUS ? 0 : notes->bytes_by_kind[kind];
    }
    resident->parts[PART_UNEXPLAINED] = resident->unlisted_bytes =
        notes->bytes_by_kind[RESIDENT_ANONYMOUS] - listed_bytes(notes);

    const struct image *image = memory->image;
    AUTO_FREE struct pins *pins = allocate(memory->graph->classes.count, sizeof *pins);
    struct division division = {
        resident, notes, memory, memory->graph, allocator_of(image->process), .pins = pins};
    divide_anonymous(&division);
    ARRAY_EACH (share, &notes->shared)
        count_mapped(&division, mappings_find(&image->mappings, share->start), share->bytes);
    if (memory->earlier_name) { /* What looks free may be blocks from before the attach. */
        resident->parts[PART_UNEXPLAINED] += resident_free_bytes(resident);
        resident->parts[PART_PINNED] = resident->parts[PART_KEPT] = 0;
    } else {
        rank_sites(&division);
        resident->occupancy = occupancy_draw(&division.fills, notes->page_bytes);
        allocator_advise(resident, image->process, &division.survey, image->whole_peak.bytes);
    }
    array_free(&division.fills);
    map_free(&division.mapping_index);
}
