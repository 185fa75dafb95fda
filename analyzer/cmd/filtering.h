/* The filters, as options of report and export. */
#pragma once

#include "cmd/command.h"
#include "model/filter.h"
#include "query/history.h"

/* clang-format off */
#define FILTER_OPTION(terms, key) \
    {filter_key_names[key], .take = take_filter, .into = (terms), .which = (key)}
/* clang-format on */

/* All but --process and --owner, which a command may have a use of its own for. */
#define FILTER_OPTIONS(terms) \
    FILTER_OPTION(terms, FILTER_ALLOCATED), FILTER_OPTION(terms, FILTER_FREED), \
        FILTER_OPTION(terms, FILTER_LIVE), FILTER_OPTION(terms, FILTER_SIZE), \
        FILTER_OPTION(terms, FILTER_LIFETIME), FILTER_OPTION(terms, FILTER_PHASE), \
        FILTER_OPTION(terms, FILTER_THREAD), FILTER_OPTION(terms, FILTER_UNDER), \
        FILTER_OPTION(terms, FILTER_NOT_UNDER), FILTER_OPTION(terms, FILTER_HIDE)

#define FILTER_HELP \
    "\n" \
    "Filters. A RANGE is A..B, A.., ..B or A, as in 1.5s..2s or 4KiB..:\n" \
    "  --allocated RANGE     only blocks allocated in this time of the run\n" \
    "  --freed RANGE         or freed in it\n" \
    "  --live WHEN           or live at a time, throughout a RANGE, at the `peak` or the `end`\n" \
    "  --size RANGE          only blocks of these sizes\n" \
    "  --lifetime RANGE      only blocks that lived this long\n" \
    "  --in-phase PATH       only blocks allocated in this phase\n" \
    "  --thread TID|NAME     or by this thread\n" \
    "  --under PATTERN       or under this function, file or module\n" \
    "  --not-under PATTERN   or not under it\n" \
    "  --hide PATTERN        leave these frames out of stacks\n"

void take_filter(const struct command_option *option);

/* Each gives up if the trace cannot be read. The first also does if the filter names what the trace
 * lacks; its `process` may be null, and says whose peak is meant. */
void load_filtered(struct run *run, const char *path, struct replay_options options,
                   const filter *terms, const char *process);
void load_history(struct history *history, struct run *run, const char *path,
                  struct replay_options options, bool gives_masks);
