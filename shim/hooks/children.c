#include "hooks/children.h"

#include "base/proc.h"

static uint64_t faults_at_start; /* The kernel's total survives an exec. */
static _Atomic bool accounted_for;

void children_start(bool forked)
{
    faults_at_start = forked ? 0 : proc_child_faults();
    accounted_for = false;
}

void children_expect(void)
{
    accounted_for = true;
}

void children_note_unseen(struct lane *lane)
{
    if (accounted_for || proc_child_faults() <= faults_at_start)
        return;
    accounted_for = true;
    control->spawns++;
    NOTE(lane, .type = NOTE_UNSEEN_CHILD);
}

void children_discount(uint64_t faults)
{
    faults_at_start += faults;
}
