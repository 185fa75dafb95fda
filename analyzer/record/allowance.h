/* Shares out the spool under --max-size. An image's file may grow only as far as its control page
 * allows. A lane that has no room waits, for as long as a heartbeat shows that `record` is there.
 */
#pragma once

#include <dirent.h>

#include "record/ticker.h"
#include "trace/spool.h"

struct allowances {
    struct spool *spool;
    uint64_t short_since; /* when an image first needed more than was left, or 0 */
    struct ticker heart;
    DIR *folder; /* the heart's own handle on the spool */
    uint32_t beats;
};

void allowances_start(struct allowances *allowances, struct spool *spool);

/* Whether some lane waits for its chunks to be stored, or for more room. */
bool allowances_are_awaited(const struct allowances *allowances);

/* Gives out up to this many bytes in all. No image that has ended may still have a file. Returns
 * false if, for some time now, an image has needed more. */
bool allowances_grant(struct allowances *allowances, uint64_t spool_bytes);

/* Ends the recording of the images that need more, or of all. */
void allowances_refuse(struct allowances *allowances, bool all);

void allowances_finish(struct allowances *allowances);
