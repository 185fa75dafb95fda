#include "output/resident_words.h"

const struct part_words part_words[RESIDENT_PARTS] = {
    [PART_LIVE] = {"live_bytes", "live blocks", "in live blocks",
                   "What the program has allocated, has not freed, and has in RAM"},
    [PART_OVERHEAD] = {"overhead_bytes", "rounding, headers and the allocator's tables",
                       "of rounding and headers",
                       "What the allocator adds to the blocks. Many small blocks make it large"},
    [PART_PINNED] =
        {"pinned_bytes", "free bytes on pages that a live block pins", "free but pinned",
         "Only a whole page can go back to the kernel, so one live block keeps all of it"},
    [PART_KEPT] = {"kept_bytes", "free pages that the allocator keeps", "of free pages",
                   "No block is on them, but the allocator has not given them back to the kernel"},
    [PART_STACKS] = {"stack_bytes", "stacks and thread-local data", "of stacks",
                     "A stack stays resident as deep as it has ever been"},
    [PART_MAPPINGS] =
        {"mapping_bytes", "the program's own mappings", "of own mappings",
         "Memory that it got from mmap and not from malloc, such as a runtime's own heap"},
    [PART_STATIC] = {"static_bytes", "static data", "of static data",
                     "The global variables of the program and its libraries"},
    [PART_FILES] = {"file_bytes", "files, such as code", "of files",
                    "The program, its libraries and other mapped files. Processes can share these"},
    [PART_SHIM] = {"shim_bytes", "heapsake's shim", "for heapsake",
                   "The cost of tracing. An untraced run does not have it"},
    [PART_UNEXPLAINED] = {"unexplained_bytes", "unexplained", "unexplained",
                          "Memory whose source the trace does not show"},
};

char *describe_largest_parts(const struct resident *resident)
{
    enum {
        PARTS_MAX = 4
    };
    struct resident left = *resident;
    char *list = NULL;
    for (int i = 0; i < PARTS_MAX; i++) {
        enum resident_part most = 0;
        for (enum resident_part part = 0; part < RESIDENT_PARTS; part++)
            most = left.parts[part] > left.parts[most] ? part : most;
        if (list && left.parts[most] < left.total_bytes / 50)
            break;
        AUTO_FREE char *before = list;
        list = format_string("%s%s%s %s", before ?: "", before ? ", " : "",
                             human_bytes(left.parts[most]).text, part_words[most].brief);
        left.parts[most] = 0;
    }
    return list;
}

char *describe_topmost_site(const struct run *run, const struct resident *resident)
{
    const struct pinning_site *topmost = &resident->topmost_site;
    if (topmost->pinned_bytes < RESIDENT_NOTABLE_BYTES)
        return NULL;
    AUTO_FREE char *site = describe_site(run, topmost->stack);
    return format_string("%s of free pages lie below blocks of %s, and " GLIBC_TRIMS_THE_TOP,
                         human_bytes(topmost->pinned_bytes).text, site);
}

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
