#include "cmd/hints.h"

static void offer(struct spelling *spelling, const char *name)
{
    if (spelling->word)
        spelling_offer(spelling, name);
}

static void offer_names(struct spelling *spellings, const struct process *process)
{
    offer(&spellings[NAME_OF_PROCESS], process_name(process));
    ARRAY_EACH (phase, &process->phases)
        offer(&spellings[NAME_OF_PHASE], phase->path);
    ARRAY_EACH (owner, &process->owners)
        offer(&spellings[NAME_OF_OWNER], owner->name);
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        offer(&spellings[NAME_OF_CHECKPOINT], checkpoint->name);
        ARRAY_EACH (sentinel, &checkpoint->sentinels)
            offer(&spellings[NAME_OF_SENTINEL], sentinel->name);
        ARRAY_EACH (root, &checkpoint->roots)
            offer(&spellings[NAME_OF_ROOT], root->total.name);
    }
}

struct hint hint_from_run(const struct run *run, const char *const given[NAME_KINDS])
{
    struct spelling spellings[NAME_KINDS];
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        spellings[kind] = (struct spelling){.word = given[kind]};
    ARRAY_EACH (process, &run->processes)
        offer_names(spellings, *process);

    struct hint hint = {""};
    for (size_t kind = 0; kind < NAME_KINDS && !*hint.text; kind++)
        hint = spelling_hint(&spellings[kind], "");
    return hint;
}
