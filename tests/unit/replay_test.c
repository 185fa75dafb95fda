/* The replay of a trace that a later version could have written. */
#include <sys/mman.h>
#include <unistd.h>

#include "model/run.h"
#include "trace/writer.h"
#include "unit.h"

#define PUT(...) trace_writer_put(&writer, &(struct note){__VA_ARGS__})

/* Each is in a gap of the numbering, past its end, or a known type with higher bits set. */
static const uint64_t future_types[] = {
    0, 19, 999, (uint64_t)1 << 32 | NOTE_PHASE_BEGIN, (uint64_t)1 << 32 | ENTRY_LAUNCH, UINT64_MAX};

START_TEST(unknown_notes_and_entries_change_nothing)
{
    const struct note future = {future_types[_i], {1, 2, 3}, "new", 3};
    uint8_t records[4 * RECORD_MAX + NOTE_HEAD_MAX];
    struct record_state state = {0};
    uint8_t *end = record_put(records, &state, 10, (struct record){RECORD_ALLOC, 64, .size = 100});
    end = record_put(end, &state, 11, (struct record){.kind = RECORD_NOTE});
    end = mempcpy(note_put_head(end, &future), future.bytes, future.size);
    end = record_put(end, &state, 12, (struct record){RECORD_ALLOC, 256, .size = 20});
    end = record_put(end, &state, 13, (struct record){RECORD_FREE, .address = 64});

    struct trace_writer writer;
    int fd = memfd_create("trace", 0);
    trace_writer_start(&writer, fd, 1);
    PUT(ENTRY_IMAGE, .numbers = {1, 100, 1, 5}, .bytes = "system", .size = 6);
    trace_writer_put(&writer, &future);
    PUT(ENTRY_PIECE, .numbers = {1, 1}, .bytes = records, .size = end - records);
    PUT(ENTRY_IMAGE_END, .numbers = {1, ENDING_EXIT});
    PUT(.type = ENTRY_END);
    ck_assert(trace_writer_flush(&writer));
    trace_writer_free(&writer);

    struct run run;
    AUTO_FREE char *path = format_string("/proc/self/fd/%d", fd);
    ck_assert_int_eq(run_load(&run, path, &(struct replay_options){0}, &(struct error){0}), 0);
    ck_assert(run_complete(&run));
    ck_assert_uint_eq(run.processes.count, 1);
    const struct process *process = run.processes.items[0];
    ck_assert_uint_eq(process->totals.peak_bytes, 120);
    ck_assert_uint_eq(process->totals.live_bytes, 20);
    ck_assert_uint_eq(process->phases.count + process->warnings.count, 0);
    run_free(&run);
    close(fd);
}

SUITE(replay)
{
    tcase_add_loop_test(tests, unknown_notes_and_entries_change_nothing, 0, COUNT_OF(future_types));
}
