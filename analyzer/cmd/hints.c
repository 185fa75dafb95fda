#include "cmd/hints.h"

static void offer(void *spellings, enum name_kind kind, const char *name, const void *named)
{
    (void)named;
    struct spelling *spelling = (struct spelling *)spellings + kind;
    if (spelling->word)
        spelling_offer(spelling, name);
}

struct hint hint_from_run(const struct run *run, const char *const given[NAME_KINDS])
{
    struct spelling spellings[NAME_KINDS];
    for (size_t kind = 0; kind < NAME_KINDS; kind++)
        spellings[kind] = (struct spelling){.word = given[kind]};
    ARRAY_EACH (process, &run->processes)
        process_each_name(*process, offer, spellings);

    struct hint hint = {""};
    for (size_t kind = 0; kind < NAME_KINDS && !*hint.text; kind++)
        hint = spelling_hint(&spellings[kind], "");
    return hint;
}
