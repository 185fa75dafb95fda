#include "model/phase.h"

#include <string.h>

void phase_summary_add(struct phase_summary *summary, const struct phase *phase)
{
    summary->last = phase;
    summary->count += phase_occurrences(phase);
    summary->unfinished |= phase->unfinished;
    raise_to(&summary->peak_bytes, phase->peak_bytes);
    raise_to(&summary->peak_mapped_bytes, phase->peak_mapped_bytes);
    raise_to(&summary->retained_bytes, phase->retained_bytes);
    raise_to(&summary->added_peak_bytes, phase_added_peak(phase));
    summary->leaked_bytes += phase->leaked_bytes;
    summary->unfreed_bytes += phase->unfreed_bytes;
    summary->allocations += phase->allocations;
    summary->allocated_bytes += phase->allocated_bytes;
    summary->wall_ns += phase_wall_ns(phase);
}
