#include "scan/resident.h"

/* A mapping with many runs of pages takes several notes, each for a part of it. */
static struct {
    struct lane *lane;
    struct resident_vma left; /* the part that no note has covered yet */
    struct span run;          /* the last, which may still grow */
    uintptr_t listed_end;
    size_t listed_bytes; /* with the last run */
    uint8_t *end, bytes[NOTE_BYTES_MAX];
} listing;

static void write_note(uintptr_t end, size_t bytes)
{
    struct resident_vma *left = &listing.left;
    NOTE(listing.lane, NOTE_RESIDENT,
         .numbers = {left->span.start, end - left->span.start, left->kind, bytes, page_bytes()},
         .bytes = listing.bytes, .size = listing.end - listing.bytes);
    left->span.start = end;
    left->bytes -= bytes;
    listing.listed_bytes = 0;
    listing.end = listing.bytes;
}

static void end_run(void)
{
    struct span run = listing.run;
    if (run.start == run.end)
        return;
    listing.end = varint_put(listing.end, (run.start - listing.listed_end) / page_bytes());
    listing.end = varint_put(listing.end, (run.end - run.start) / page_bytes());
    listing.listed_end = run.end;
}

/* It lists no more than the kernel counted a moment ago, so that the parts add up to the RSS. */
static bool add_run(struct span run)
{
    if (run.start != listing.run.end) {
        end_run();
        if (listing.end > listing.bytes + sizeof listing.bytes - 4 * (size_t)VARINT_MAX)
            write_note(listing.listed_end, listing.listed_bytes);
        listing.run.start = run.start;
    }
    size_t room = listing.left.bytes - listing.listed_bytes;
    listing.run.end = run.end - run.start < room ? run.end : run.start + room;
    listing.listed_bytes += listing.run.end - run.start;
    return listing.listed_bytes < listing.left.bytes;
}

void resident_note(struct lane *lane, const struct regions *regions, struct pages *pages)
{
    listing.lane = lane;
    listing.end = listing.bytes;
    for (size_t i = 0; i < regions->resident_count; i++) {
        const struct resident_vma *vma = &regions->resident[i];
        listing.left = *vma;
        listing.listed_end = vma->span.start;
        listing.run = (struct span){vma->span.start, vma->span.start};
        if (vma->kind == RESIDENT_ANONYMOUS && vma->bytes == vma->span.end - vma->span.start)
            add_run(vma->span);
        else if (vma->kind == RESIDENT_ANONYMOUS)
            pages_each_resident(pages, vma->span, vma->shares_pages, add_run);
        end_run();
        write_note(vma->span.end, listing.left.bytes);
    }
}
