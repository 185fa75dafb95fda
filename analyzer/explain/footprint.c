/* The symptoms outside the blocks: fragmentation, mappings, and threads that were never joined. */
#include "explain/study.h"
#include "model/user_frame.h"

enum {
    /* Pinned bytes must be a third of the heap's pages, or free ones half; and so many. */
    PINNED_BYTES_MIN = 8 << 20,
    FREE_BYTES_MIN = 16 << 20,
    MAPPING_BYTES_MIN = 4 << 20,
    /* Mappings must be a tenth of the heap's peak. */
    MAPPING_DIVISOR = 10,
    /* How far back, as parts of the run, the heap must not have needed its free pages, and must
     * have been about as small as it is. */
    RECENT_DIVISOR = 4,
    SETTLED_DIVISOR = 20
};

/* The most room that the blocks needed, from some intervals before a checkpoint's to the end. */
static uint64_t need_from(const struct study *study, const struct checkpoint *checkpoint,
                          size_t intervals_before)
{
    uint64_t after = (checkpoint->stamp - study->start_stamp) / study->interval_stamps + 1;
    uint64_t need = room_needed_for(checkpoint->live);
    for (size_t i = after - MIN(after, intervals_before); i < study->needs.count; i++)
        raise_to(&need, study->needs.items[i]);
    return need;
}

/* How many intervals before a checkpoint it takes to cover a part of the program's own time. Any
 * checkpoint just before it does not count, or its pause would pass for a quiet time. */
static size_t intervals_back(const struct study *study, const struct checkpoint *checkpoint,
                             unsigned divisor)
{
    const struct sample *samples = study->samples.items;
    size_t at = study->samples.count;
    for (size_t left = EVEN_SAMPLES / divisor + 1; at && left;)
        if (samples[--at].stamp <= checkpoint->stamp)
            left -= samples[at].purpose == SAMPLE_EVEN;
    uint64_t from = at ? samples[at].stamp : study->start_stamp;
    return (checkpoint->stamp - MIN(from, checkpoint->stamp)) / study->interval_stamps + 2;
}

/* Free memory is no waste if the program is about to use it again, or has only just freed it, as
 * one does that is ending. A checkpoint that someone asked for is taken to be at a quiet moment. */
static bool is_fragmented(const struct study *study, const struct checkpoint *checkpoint)
{
    const struct resident *resident = &checkpoint->resident;
    uint64_t heap = resident_heap_bytes(resident), pinned = resident->parts[PART_PINNED];
    size_t before = checkpoint->automatic ? intervals_back(study, checkpoint, RECENT_DIVISOR) : 0;
    uint64_t unneeded = heap - MIN(heap, need_from(study, checkpoint, before));
    if (MIN(unneeded, resident_free_bytes(resident)) >= MAX(FREE_BYTES_MIN, heap / 2))
        return true;
    /* A program that is ending leaves few survivors. So where they pin nearly half of the heap, it
     * is enough that the frees are over. */
    if (pinned >= heap / 20 * 9 && checkpoint->automatic)
        before = checkpoint_is_final(checkpoint)
                     ? 0
                     : intervals_back(study, checkpoint, SETTLED_DIVISOR);
    return pinned >= MAX(PINNED_BYTES_MIN, heap / 3) &&
           need_from(study, checkpoint, before) <= room_needed_for(checkpoint->live) + pinned / 2;
}

/* The site that pins the free bytes, or lies above them. Failing that, the one that had the most at
 * the heap's peak, and so has most likely left them. */
static void blame(const struct run *run, const struct process *process, struct symptom *symptom)
{
    const struct resident *resident = &symptom->checkpoint->resident;
    const struct remedy *move = array_find(&resident->remedies, kind, REMEDY_MOVE_SITE);
    const struct pinning_site *topmost = &resident->topmost_site;
    if (resident->parts[PART_PINNED] > resident->parts[PART_KEPT]) {
        symptom->role = SITE_PINS;
        symptom->stack = move ? move->stack : resident->pinning_sites.items->stack;
    } else if (topmost->pinned_bytes > resident->parts[PART_KEPT] / 2 &&
               user_frame(&run->stacks, topmost->stack).found) {
        symptom->role = SITE_LIES_ABOVE;
        symptom->stack = topmost->stack;
    } else {
        uint64_t most = 0;
        ARRAY_EACH (site, &process->sites) {
            symptom->stack = site->tally.at_peak.bytes > most ? site->stack : symptom->stack;
            raise_to(&most, site->tally.at_peak.bytes);
        }
    }
}

/* A program frees much as it ends. So that moment is the worse only if its heap has more pages. */
static bool is_worse(const struct checkpoint *later, const struct checkpoint *earlier)
{
    uint64_t pages = resident_heap_bytes(&earlier->resident);
    return resident_free_bytes(&later->resident) > resident_free_bytes(&earlier->resident) &&
           (!checkpoint_is_final(later) ||
            resident_heap_bytes(&later->resident) > pages + pages / 64);
}

void find_fragmentation(struct explanation *explanation, const struct study *study)
{
    const struct checkpoint *worst = NULL;
    ARRAY_EACH (checkpoint, &study->process->checkpoints)
        if ((!worst || is_worse(checkpoint, worst)) && is_fragmented(study, checkpoint))
            worst = checkpoint;
    if (!worst)
        return;
    struct symptom symptom = {SYMPTOM_FRAGMENTATION, resident_free_bytes(&worst->resident),
                              .checkpoint = worst};
    blame(&explanation->run, study->process, &symptom);
    explanation_add(explanation, study, symptom);
}

/* `rss` is the checkpoint whose resident bytes count in place of the mapped ones, or null. */
static void add_mappings(struct explanation *explanation, const struct study *study,
                         const mapping_site_list *sites, const struct checkpoint *rss)
{
    const struct process *process = study->process;
    CLEANUP(line_sums_free) struct line_sums sums = {0};
    ARRAY_EACH (site, sites) {
        const struct resident_mapping *resident =
            rss ? array_find(&rss->resident.mappings, stack, site->stack) : NULL;
        uint64_t bytes = !rss ? site->bytes : resident ? MIN(resident->bytes, site->bytes) : 0;
        if (site->calls && bytes)
            line_sums_add(&sums, &explanation->run, site->stack,
                          (struct amount){site->calls, bytes});
    }
    ARRAY_EACH (sum, &sums.list)
        if (sum->amount.bytes >=
            MAX(MAPPING_BYTES_MIN, process->totals.peak_bytes / MAPPING_DIVISOR))
            explanation_add(explanation, study,
                            (struct symptom){SYMPTOM_MAPPINGS, sum->amount.bytes,
                                             sum->amount.blocks, sum->stack, .checkpoint = rss,
                                             .of_file = sites == &process->file_mapping_sites});
}

/* Runtimes reserve gigabytes that they never touch, so anonymous memory counts by what is resident,
 * where that is known. */
void find_mappings(struct explanation *explanation, const struct study *study)
{
    const struct process *process = study->process;
    const struct checkpoint *last = process_last_checkpoint(process);
    if (process->end.ending == ENDING_EXEC)
        return;
    add_mappings(explanation, study, &process->mapping_sites,
                 last && last->resident.total_bytes && !last->resident.unlisted_bytes ? last
                                                                                      : NULL);
    add_mappings(explanation, study, &process->file_mapping_sites, NULL);
}

void find_threads(struct explanation *explanation, const struct study *study)
{
    CLEANUP(line_sums_free) struct line_sums sums = {0};
    ARRAY_EACH (site, &study->process->unjoined_sites)
        line_sums_add(&sums, &explanation->run, site->stack,
                      (struct amount){site->threads, site->stack_bytes});
    ARRAY_EACH (sum, &sums.list)
        explanation_add(explanation, study,
                        (struct symptom){SYMPTOM_THREADS, sum->amount.bytes, sum->amount.blocks,
                                         .stack = sum->stack});
}
