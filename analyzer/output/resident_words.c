#include "output/resident_words.h"

const struct part_words part_words[RESIDENT_PARTS] = {
    [PART_LIVE] = {"live_bytes", "live blocks", "in live blocks"},
    [PART_OVERHEAD] = {"overhead_bytes", "rounding, headers and the allocator's tables",
                       "of rounding and headers"},
    [PART_PINNED] = {"pinned_bytes", "free bytes on pages that a live block pins",
                     "free but pinned"},
    [PART_KEPT] = {"kept_bytes", "free pages that the allocator keeps", "of free pages"},
    [PART_STACKS] = {"stack_bytes", "stacks and thread-local data", "of stacks"},
    [PART_MAPPINGS] = {"mapping_bytes", "the program's own mappings", "of own mappings"},
    [PART_STATIC] = {"static_bytes", "static data", "of static data"},
    [PART_FILES] = {"file_bytes", "files, such as code", "of files"},
    [PART_SHIM] = {"shim_bytes", "heapsake's shim", "for heapsake"},
    [PART_UNEXPLAINED] = {"unexplained_bytes", "unexplained", "unexplained"},
};

static char *describe_move(const struct run *run, const struct remedy *remedy)
{
    AUTO_FREE char *site = describe_site(run, remedy->stack);
    AUTO_FREE char *others =
        remedy->count > 1
            ? format_string(" and of %s", human_many(remedy->count - 1, "other line").text)
            : NULL;
    return format_string("allocate the long-lived blocks of %s%s apart from short-lived ones, as "
                         "from a pool: that frees about %s of pages",
                         site, others ?: "", human_bytes(remedy->bytes).text);
}

char *describe_remedy(const struct run *run, const struct remedy *remedy)
{
    struct words saving = human_bytes(remedy->bytes);
    switch (remedy->kind) {
    case REMEDY_TRIM:
        return format_string("call malloc_trim(0) after freeing: it gives back about %s",
                             saving.text);
    case REMEDY_TRIM_THRESHOLD:
        return format_string("set %s: about %s lies at the top of threads' heaps, which "
                             "malloc_trim leaves alone",
                             remedy->setting, saving.text);
    case REMEDY_BOTH_TRIMS:
        return format_string(
            "call malloc_trim(0) after freeing, and set %s: about %s lies at the top "
            "of threads' heaps, which either alone may leave",
            remedy->setting, saving.text);
    case REMEDY_FEWER_ARENAS:
        return format_string("set %s: %zu arenas each keep their own free pages, and sharing them "
                             "saves about %s",
                             remedy->setting, remedy->count, saving.text);
    case REMEDY_DECAY:
        return format_string("set %s: the allocator then gives back about %s at once, and not "
                             "after a delay",
                             remedy->setting, saving.text);
    default:
        return describe_move(run, remedy);
    }
}

char *describe_unexplained(const struct process *process, const struct resident *resident)
{
    enum {
        LITTLE_DIVISOR = 50
    };
    uint64_t unexplained = resident->parts[PART_UNEXPLAINED];
    if (unexplained <= resident->total_bytes / LITTLE_DIVISOR)
        return NULL;
    return format_string(
        "%s of the RSS is unexplained: %s", human_bytes(unexplained).text,
        process_was_attached(process) ? "it has the blocks from before the attach, and free memory"
        : resident->unlisted_bytes > unexplained / 2
            ? "the kernel would not tell the process which of its pages are resident"
            : "it was mapped past the shim, by the loader or a bare system call");
}
