/* One file of a spool, which its process may still be writing. That process may be another user's,
 * and hostile: every offset and size is checked at its use, and may change at any moment. */
#pragma once

#include <stdbool.h>

#include "base/array.h"
#include "base/sink.h"
#include "format/spool.h"

struct spool_lane {
    struct spool_file *file;
    uint64_t first, offset;          /* of its first chunk, and of the one being read */
    const struct spool_chunk *chunk; /* the header of the one being read; null if damaged */
    uint32_t consumed;
};

struct spool_file {
    char *name;
    uint32_t number, pid;
    uint64_t start_stamp;
    int fd;
    struct spool_control *control; /* null unless it is open */
    bool running, damaged, finished, deleted;
    uint64_t newest_lane;
    ARRAY(struct spool_lane *) lanes;
    size_t lanes_in_pass;
};

/* A chunk that has been read to its end, and where its lane goes on. */
struct spent_chunk {
    struct spool_file *file;
    uint64_t offset, first, next;
    uint32_t size;
    bool abandoned;
};

enum spool_open {
    SPOOL_OPENED,
    SPOOL_NOT_READY,
    SPOOL_DAMAGED,
    SPOOL_NEWER
};

bool spool_file_is_named(const char *name);

/* A file that is not open yet. Its pid and its start stamp come from the name. */
struct spool_file *spool_file_new(const char *name);
void spool_file_free(struct spool_file *file);

/* The page that a run's processes share. Null if there is none yet. */
struct spool_shared *spool_map_shared(int folder);
void spool_unmap_page(const void *page);

enum spool_open spool_file_open(struct spool_file *file, int folder, bool writable);
void spool_file_close(struct spool_file *file);

/* Checks whether the process still runs, and only then looks for new lanes. */
void spool_file_refresh(struct spool_file *file);

/* Passes on what is new in the lane's chunk. If that is sealed, moves to the next, fills in `spent`
 * and returns true. */
bool spool_lane_read(struct spool_lane *lane, struct sink sink, struct spent_chunk *spent);

/* Lets the process reuse a chunk, or frees its disk space. */
void spool_chunk_release(const struct spent_chunk *spent);
