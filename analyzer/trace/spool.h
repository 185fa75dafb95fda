/* Turns a spool folder into a trace's entries, roughly in order of time and with watermarks, so
 * that the merge needs little memory. `record` makes many passes while the program runs; a command
 * that is given a folder makes one. */
#pragma once

#include "base/error.h"
#include "base/sink.h"
#include "format/clock.h"
#include "format/spool.h"

struct spool;
struct spool_file;

/* With `draining`, stored chunks are handed back for reuse, and the caller removes the folder. */
int spool_open(const char *path, bool draining, struct spool **spool, struct error *error);
void spool_close(struct spool *spool);

/* Passes on all that was committed when the call began. The last pass also ends every image.
 * Returns how many images are still running, or a negative number. `clock` may be null if `last`.
 */
int spool_pass(struct spool *spool, const enum stamp_clock *clock, bool last, struct sink sink,
               struct error *error);

/* Whether it has images, and none is running. */
bool spool_has_ended(struct spool *spool);

/* Call it once everything passed on so far is stored. It lets that space be used again. */
void spool_acknowledge(struct spool *spool);

const char *spool_folder(const struct spool *spool);

/* The shared page of a draining spool. Null until a process has made it. */
struct spool_shared *spool_shared(struct spool *spool);

/* Makes a solo lane, which leaves out most stamps, read the clock for its next record. Any thread
 * may call it. */
void spool_ask_for_stamp(struct spool *spool);

void spool_each_running(const struct spool *spool,
                        void (*visit)(void *context, const struct spool_file *file), void *context);

/* How many images it has, and the bytes of their files, as of the last pass. */
size_t spool_image_count(const struct spool *spool);
uint64_t spool_size(const char *path);

/* Moves a spool's files to another folder, or with null deletes them. Its own folder goes too, if
 * nothing else is in it. */
void spool_move(const char *path, const char *target);

static inline void spool_remove(const char *path)
{
    spool_move(path, NULL);
}
