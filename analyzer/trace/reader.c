#include "trace/reader.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "base/memory.h"
#include "trace/spool.h"

enum {
    COMPRESSED_MAX = ZSTD_COMPRESSBOUND(TRACE_FRAME_MAX),
    INPUT_BYTES = 2 * COMPRESSED_MAX,
    IDLE_NS = 20000000,
    /* How long to follow a folder with no running image. It has no end marker, and its only process
     * may be in the middle of an exec. */
    IDLES_MAX = 75,
};

struct file_reader {
    const struct trace_reading *reading;
    const char *path;
    int fd, error;
    uint64_t position, size;
    uint8_t *input, *next, *end, *frame;
    ZSTD_DCtx *decompressor;
    uint64_t frame_count;
    bool at_end; /* of the file as it is just now */
    bool ended, stopped;
    /* After a switch to the file that has replaced a capped trace, what was read is skipped. */
    bool skips_keyframe;
    uint64_t frames_read_before;
};

/* Fills the buffer with the longest possible frame, or all that is left. Returns how many bytes. */
static size_t fill(struct file_reader *reader)
{
    size_t kept = reader->end - reader->next;
    if (kept >= COMPRESSED_MAX)
        return kept;
    if (reader->end == reader->input + INPUT_BYTES) {
        reader->next = memmove(reader->input, reader->next, kept);
        reader->end = reader->input + kept;
    }
    while (reader->end < reader->input + INPUT_BYTES && !reader->at_end) {
        ssize_t size = read(reader->fd, reader->end, reader->input + INPUT_BYTES - reader->end);
        if (size <= 0) {
            reader->error = size ? errno : 0;
            reader->at_end = true;
        } else {
            reader->end += size;
        }
    }
    return reader->end - reader->next;
}

static void advance(struct file_reader *reader, size_t size)
{
    assert(size <= (size_t)(reader->end - reader->next));
    reader->next += size;
    reader->position += size;
}

static void idle(const struct following *following)
{
    following->on_idle(following->context);
    nanosleep(&(struct timespec){.tv_nsec = IDLE_NS}, NULL);
}

bool is_being_recorded(int fd)
{
    bool locked = flock(fd, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
    flock(fd, LOCK_UN);
    return locked;
}

static int read_header(struct file_reader *reader, const char *path, struct error *error)
{
    size_t size = fill(reader);
    if (reader->error)
        return fail(error, "cannot read %s: %s", path, strerror(reader->error));
    if (!size)
        return fail(error, "%s is empty: nothing was recorded in it", path);
    if (memcmp(reader->next, TRACE_MAGIC, MIN(size, TRACE_MAGIC_SIZE)) != 0)
        return size >= sizeof(uint64_t) && memcmp(reader->next, &(uint64_t){SPOOL_MAGIC}, 8) == 0
                   ? fail(error, "%s is one file of a spool: give its folder instead", path)
                   : fail(error, "%s is not a heapsake trace; `heapsake record` makes one", path);
    if (size < TRACE_HEADER_SIZE)
        return fail(error, "%s is cut short, inside its header", path);
    uint32_t version;
    memcpy(&version, reader->next + TRACE_MAGIC_SIZE, sizeof version);
    if (!version)
        return fail(error, "%s is damaged: its header has no format version", path);
    if (version > NEWEST_VERSION)
        return fail(error,
                    "%s has format version %" PRIu32
                    ", newer than the %d that this heapsake reads: "
                    "upgrade heapsake",
                    path, version, NEWEST_VERSION);
    if (reader->reading->version)
        *reader->reading->version = version;
    advance(reader, TRACE_HEADER_SIZE);
    return 0;
}

/* `record` keeps to a cap by putting a shorter file in the trace's place. */
static bool is_replaced(const struct file_reader *reader)
{
    struct stat own, named;
    return fstat(reader->fd, &own) == 0 && stat(reader->path, &named) == 0 &&
           S_ISREG(named.st_mode) && own.st_ino != named.st_ino;
}

static bool switch_files(struct file_reader *reader)
{
    int fd = is_replaced(reader) ? open(reader->path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return false;
    dup3(fd, reader->fd, O_CLOEXEC);
    close(fd);
    uint64_t position = reader->position;
    reader->next = reader->end = reader->input;
    reader->at_end = false;
    bool is_trace = read_header(reader, reader->path, &(struct error){0}) == 0;
    reader->position = position;
    reader->skips_keyframe = true;
    reader->frames_read_before = reader->frame_count;
    reader->frame_count = 0;
    return is_trace;
}

/* True if there may be more in the file now. */
static bool wait_for_more(struct file_reader *reader)
{
    const struct following *following = reader->reading->following;
    if (!following || !reader->at_end || reader->error || reader->ended)
        return false;
    size_t had = reader->end - reader->next;
    bool recording = is_being_recorded(reader->fd);
    reader->at_end = false;
    bool grown = fill(reader) > had;
    if (recording && !grown)
        idle(following);
    return recording || grown || switch_files(reader);
}

#define report_gap(reading, events_lost, ...) \
    ({ \
        AUTO_FREE char *reason_ = format_string(__VA_ARGS__); \
        (reading)->on_gap((reading)->context, reason_, events_lost); \
    })

static void report_damage(const struct file_reader *reader, uint64_t position)
{
    report_gap(reader->reading, true,
               "the file is damaged at byte %" PRIu64 ", and some events are lost", position);
}

static const uint32_t frame_magic = ZSTD_MAGICNUMBER;

/* The size of the frame's contents, or 0 if there is no valid frame here. */
static size_t decompress(struct file_reader *reader, size_t available, size_t *compressed)
{
    enum {
        CHECKSUM_FLAG = 4
    };
    if (available <= sizeof frame_magic || memcmp(reader->next, &frame_magic, 4) != 0 ||
        !(reader->next[sizeof frame_magic] & CHECKSUM_FLAG))
        return 0;
    *compressed = ZSTD_findFrameCompressedSize(reader->next, available);
    size_t size = ZSTD_isError(*compressed)
                      ? *compressed
                      : ZSTD_decompressDCtx(reader->decompressor, reader->frame, TRACE_FRAME_MAX,
                                            reader->next, *compressed);
    return ZSTD_isError(size) ? 0 : size;
}

/* The frames after a keyframe have the numbers that they had in the longer file. */
static void resume(struct file_reader *reader, uint64_t next_frame)
{
    if (reader->skips_keyframe && next_frame > reader->frames_read_before)
        report_gap(reader->reading, true, "--max-size dropped events before they could be read");
    reader->frame_count = next_frame;
    reader->skips_keyframe = false;
}

static void pass_on_frame(struct file_reader *reader, size_t size, uint64_t sound_until)
{
    const uint8_t *cursor = reader->frame, *end = cursor + size;
    uint64_t number = varint_get(&cursor);
    if (number != reader->frame_count || sound_until != reader->position)
        report_damage(reader, sound_until);
    if (number < reader->frame_count || reader->ended)
        return;
    reader->frame_count = number + 1;
    bool is_skipped = reader->skips_keyframe || number < reader->frames_read_before;
    for (struct note entry; cursor < end;) {
        if (!note_get(&cursor, end, &entry)) {
            report_damage(reader, reader->position);
            return;
        }
        reader->ended |= entry.type == ENTRY_END;
        if (entry.type == ENTRY_RESUME)
            resume(reader, entry.numbers[0]);
        if (!is_skipped)
            reader->reading->sink.put(reader->reading->sink.context, &entry);
    }
}

static bool is_refused(const struct trace_reading *reading)
{
    return reading->passed && *reading->passed;
}

/* Returns where the last valid frame ends. */
static uint64_t read_frames(struct file_reader *reader)
{
    uint64_t sound_until = reader->position;
    const struct trace_reading *reading = reader->reading;
    while (!is_refused(reading) && !reader->stopped) {
        size_t available = fill(reader);
        size_t compressed, size = decompress(reader, available, &compressed);
        if (!size && available < COMPRESSED_MAX && wait_for_more(reader))
            continue;
        if (!available)
            break;
        if (size) {
            pass_on_frame(reader, size, sound_until);
            advance(reader, compressed);
            sound_until = reader->position;
            reader->stopped = reading->stops_at &&
                              reading->stops_at(reading->context, sound_until, reader->frame_count);
        } else {
            const uint8_t *candidate = memchr(reader->next + 1, frame_magic & 0xff, available - 1);
            advance(reader, candidate ? (size_t)(candidate - reader->next) : available);
        }
        if (size && reading->on_progress)
            reading->on_progress(reader->position, reader->size);
    }
    return sound_until;
}

struct folder_progress {
    const struct trace_reading *reading;
    uint64_t done, total;
};

static void count_and_pass_on(void *context, const struct note *entry)
{
    struct folder_progress *progress = context;
    const struct trace_reading *reading = progress->reading;
    reading->sink.put(reading->sink.context, entry);
    if (reading->on_progress && entry->type == ENTRY_SLICE)
        reading->on_progress(progress->done += entry->size, progress->total);
}

/* Returns how many images the folder has, or a negative number. */
static int read_folder(const char *path, const struct trace_reading *reading, struct error *error)
{
    struct spool *spool;
    if (spool_open(path, false, &spool, error) < 0)
        return -1;
    struct folder_progress progress = {reading, .total = spool_size(path)};
    struct sink sink = {count_and_pass_on, &progress};
    const struct following *following = reading->following;
    int result = 0;
    bool growing = following && progress.total && !spool_has_ended(spool);
    for (int idles = 0; growing && result >= 0 && idles < IDLES_MAX; idle(following)) {
        result = spool_pass(spool, &following->clock, false, sink, error);
        idles = is_refused(reading) ? IDLES_MAX : result ? 0 : idles + 1;
    }
    if (result >= 0)
        result = spool_pass(spool, NULL, true, sink, error);
    int count = (int)spool_image_count(spool);
    spool_close(spool);
    return result < 0 ? result : count;
}

/* A `record` that was killed leaves its spool, with all that it had not yet stored. */
static void explain_missing_end(const struct file_reader *reader, const char *spool,
                                uint64_t sound_until)
{
    const struct trace_reading *reading = reader->reading;
    if (reader->error)
        report_gap(reading, true, "the file cannot be read to its end: %s",
                   strerror(reader->error));
    else if (is_being_recorded(reader->fd) || is_replaced(reader))
        report_gap(reading, false, "it is still being recorded");
    else if (read_folder(spool, reading, &(struct error){0}) >= 0)
        report_gap(reading, false, "`record` did not finish it; the rest was read from %s", spool);
    else
        report_gap(reading, false,
                   "the file is cut short or damaged after byte %" PRIu64 ": it has no end marker",
                   sound_until);
}

static int read_file(const char *path, int fd, uint64_t size, const struct trace_reading *reading,
                     struct error *error)
{
    AUTO_FREE uint8_t *input = allocate(INPUT_BYTES, 1);
    AUTO_FREE uint8_t *frame = allocate(TRACE_FRAME_MAX + DECODE_PADDING, 1);
    struct file_reader reader = {reading, path, fd, .size = size, .input = input, .frame = frame};
    reader.next = reader.end = input;
    /* `record` may have been killed, or have found the disk full, before it wrote the header. */
    AUTO_FREE char *spool = format_string("%s" TRACE_SPOOL_SUFFIX, path);
    if (read_header(&reader, path, error) < 0 &&
        (fill(&reader) >= TRACE_HEADER_SIZE || !spool_size(spool)))
        return -1;
    reader.decompressor = must_exist(ZSTD_createDCtx());
    uint64_t sound_until = read_frames(&reader);
    ZSTD_freeDCtx(reader.decompressor);
    if (reader.stopped)
        return 0;
    if (!reader.ended)
        explain_missing_end(&reader, spool, sound_until);
    else if (sound_until != reader.position)
        report_gap(reading, false,
                   "the file is damaged: something follows its end, at byte %" PRIu64, sound_until);
    return 0;
}

static bool has_begun(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return errno != ENOENT;
    return S_ISDIR(status.st_mode) ? spool_size(path) : !S_ISREG(status.st_mode) || status.st_size;
}

int trace_read(const char *path, const struct trace_reading *reading, struct error *error)
{
    bool piped = strcmp(path, STANDARD_INPUT) == 0;
    if (piped && isatty(STDIN_FILENO))
        return fail(error, "the standard input is a terminal, not a trace");
    uint64_t timeout_ns = reading->following && !piped ? reading->following->timeout_ns : 0;
    for (uint64_t waited = 0; waited < timeout_ns && !has_begun(path); waited += IDLE_NS)
        idle(reading->following);
    int fd = piped && !reading->copy ? dup(STDIN_FILENO)
                                     : open(reading->copy ?: path, O_RDONLY | O_CLOEXEC);
    path = piped ? "the standard input" : path;
    if (fd < 0)
        return fail(error, "cannot open %s: %m", path);
    struct stat status;
    int result;
    if (fstat(fd, &status) != 0)
        result = fail(error, "cannot read %s: %m", path);
    else if (S_ISDIR(status.st_mode))
        result =
            read_folder(path, reading, error)
                ?: fail(error, "%s is a folder with no trace in it: was the shim loaded?", path);
    else
        result = read_file(path, fd, status.st_size, reading, error);
    close(fd);
    return result < 0 ? -1 : 0;
}
