#include "writer/jit_frames.h"

#include "base/host.h"
#include "unwind/guess.h"
#include "writer/perf_map.h"
#include "writer/perf_names.h"

enum {
    /* After this many walks with no map, only code that is met for the first time looks for one. */
    LOOKS_FOR_MAP = 1000,
    TRAMPOLINE_BYTES_MAX = 32,
    LOCK_PAUSE_NS = 20000
};

union known_address {
    uint64_t packed;
    struct {
        uint64_t frame : FRAME_BITS;
        uint64_t lasting : 1;  /* its code stays until it is unmapped */
        uint64_t edition : 9;  /* from its entry's serial */
        uint64_t version : 28; /* for which it holds */
    };
};

union known_page {
    uint64_t packed;
    struct {
        uint64_t has_code : 1;
        uint64_t unmapped_at : 63; /* the map's serial then: earlier entries are void here */
    };
};

static struct cache addresses, pages;
_Atomic uintptr_t jit_pages_end;
static _Atomic uintptr_t pages_start = UINTPTR_MAX;
static _Atomic uint32_t looks, unmappings;
static uint32_t image;
static _Atomic bool locked;

/* Returns the signal mask to give to unlock. */
static uint64_t lock(void)
{
    uint64_t mask = signals_block();
    while (atomic_exchange(&locked, true))
        sys_sleep(LOCK_PAUSE_NS);
    return mask;
}

static void unlock(uint64_t mask)
{
    locked = false;
    signals_restore(mask);
}

static void read_map(void)
{
    if (!perf_map_changed())
        return;
    uint64_t mask = lock();
    bool was_empty = perf_map_is_empty();
    perf_map_read();
    if (was_empty && !perf_map_is_empty())
        rule_generation++; /* Stacks with no names have been cached. */
    unlock(mask);
}

static uint32_t version_for(bool lasting)
{
    return (union known_address){.version = unmappings + (lasting ? 0 : perf_map_serial)}.version;
}

static bool holds(union known_address known)
{
    return known.packed && known.version == version_for(known.lasting);
}

static uintptr_t page_of(uintptr_t address)
{
    return address & -(uintptr_t)PAGE_BYTES_MIN;
}

static void name_entry(struct perf_entry *entry)
{
    char *name = perf_map_name(entry);
    if (!name || !*name)
        return;
    /* Python never puts a trampoline in the place of another. */
    entry->lasting =
        perf_name_is_pythons(name) && entry->code.end - entry->code.start <= TRAMPOLINE_BYTES_MAX;
    struct frame_names names = perf_name_split(name);
    entry->frame = named_frame(MODULE_JIT, &names);
    entry->image = image;
}

static union known_address look_up(uintptr_t address, bool is_code)
{
    static const char unlisted[] = UNLISTED_CODE;
    union known_page page = {cache_get(&pages, page_of(address))};
    struct perf_entry *entry = perf_map_find(address);
    union known_address known = {0};
    if (entry && entry->serial > page.unmapped_at) {
        if (entry->image != image)
            name_entry(entry);
        if (entry->image == image)
            known = (union known_address){
                .frame = entry->frame, .lasting = entry->lasting, .edition = entry->serial};
    }
    if (!known.frame && is_code)
        known.frame = named_frame(
            MODULE_JIT, &(struct frame_names){unlisted, .function_size = sizeof unlisted - 1});
    if (!known.frame)
        return known;

    known.version = version_for(known.lasting);
    cache_put(&addresses, address, known.packed);
    page.has_code = true;
    cache_put(&pages, page_of(address), page.packed);
    if (address < pages_start)
        pages_start = page_of(address);
    if (address >= jit_pages_end)
        jit_pages_end = page_of(address) + PAGE_BYTES_MIN;
    return known;
}

static struct generated_code name_code(uintptr_t address, bool is_code, struct walk_state *walk)
{
    if (!is_code && perf_map_is_empty())
        return (struct generated_code){0};
    union known_address known = {cache_get(&addresses, address)};
    bool expects_lines = !perf_map_is_empty() || looks < LOOKS_FOR_MAP;
    if (!walk->names_read && (!holds(known) || (expects_lines && !known.lasting))) {
        walk->names_read = true;
        read_map();
        if (looks < LOOKS_FOR_MAP)
            looks++;
    }
    if (!holds(known)) {
        uint64_t mask = lock();
        known = look_up(address, is_code);
        unlock(mask);
    }
    if (!known.lasting && (expects_lines || !perf_map_is_empty()))
        walk->reusable = false;
    return (struct generated_code){known.frame, known.edition};
}

/* The first page at or after `page`, and in `memory`, on which a walk has met code; or 0. */
static uintptr_t next_page_with_code(struct span memory, uintptr_t page)
{
    uintptr_t first = pages_start, end = jit_pages_end;
    for (page = page < first ? first : page; page < end && page < memory.end;
         page += PAGE_BYTES_MIN)
        if ((union known_page){cache_get(&pages, page)}.has_code)
            return page;
    return 0;
}

void jit_frames_forget(struct span memory)
{
    uintptr_t page = next_page_with_code(memory, memory.start);
    if (!page)
        return;
    read_map();
    uint64_t mask = lock();
    for (; page; page = next_page_with_code(memory, page + PAGE_BYTES_MIN))
        cache_put(&pages, page, (union known_page){.unmapped_at = perf_map_serial}.packed);
    unmappings++;
    rule_generation++;
    unlock(mask);
}

void jit_frames_before_fork(void)
{
    read_map();
}

void jit_frames_start(void)
{
    /* Another thread of the parent may have been changing the entries. */
    bool inherit = image && !host.attached && !locked;
    locked = false;
    image++;
    looks = 0;
    cache_reset(&addresses);
    if (!inherit)
        cache_reset(&pages);
    perf_map_start(inherit);
    guesses_start(name_code);
}
