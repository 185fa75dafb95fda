/* What `why` is asked, and the checkpoint of each process that answers it. */
#pragma once

#include "replay/replay.h"

struct inquiry {
    const char *sentinel;
    bool leaks;
    struct question question; /* with which the trace was replayed */
    const char *checkpoint;   /* or null to choose */
};

struct answer {
    const struct process *process;
    const struct checkpoint *checkpoint;
    const struct sentinel *sentinel; /* if one was asked about */
    const struct chains *chains;
    bool gone_later; /* the checkpoint was chosen because no later one has such blocks */
    /* If the checkpoint was not named: one with about the most of such blocks, and their bytes. */
    const struct checkpoint *fullest;
    uint64_t fullest_bytes;
};

typedef ARRAY(struct answer) answer_list;

/* Fails if no process has what was named. The message follows the trace's name. */
int inquiry_answer(const struct inquiry *inquiry, const struct run *run, const char *process,
                   answer_list *answers, struct error *error);

static inline void inquiry_free(struct inquiry *inquiry)
{
    filter_free(&inquiry->question.blocks);
    filter_free(&inquiry->question.hidden);
}
