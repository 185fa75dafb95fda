/* The replay of traces that no program can be made to write: a later version's, or a rare one. */
#include <sys/mman.h>
#include <unistd.h>

#include "query/breakdown.h"
#include "trace/writer.h"
#include "unit.h"

#define PUT(...) trace_writer_put(&writer, &(struct note){__VA_ARGS__})

/* Each is in a gap of the numbering, past its end, or a known type with higher bits set. */
static const uint64_t future_types[] = {
    0, 99, 999, (uint64_t)1 << 32 | NOTE_PHASE_BEGIN, (uint64_t)1 << 32 | ENTRY_LAUNCH, UINT64_MAX};

static uint8_t *put_note(uint8_t *out, struct record_state *state, uint64_t stamp, struct note note)
{
    out = note_put_head(record_put(out, state, stamp, (struct record){.kind = RECORD_NOTE}), &note);
    return note.size ? mempcpy(out, note.bytes, note.size) : out;
}

/* Of one process, with one more entry before its records. */
static int write_trace(const struct note *entry, const uint8_t *records, const uint8_t *end)
{
    struct trace_writer writer;
    int fd = memfd_create("trace", 0);
    trace_writer_start(&writer, fd, 1);
    PUT(ENTRY_IMAGE, .numbers = {1, 100, 1, 5}, .bytes = "system", .size = 6);
    trace_writer_put(&writer, entry);
    PUT(ENTRY_SLICE, .numbers = {1, 1}, .bytes = records, .size = end - records);
    PUT(ENTRY_IMAGE_END, .numbers = {1, ENDING_EXIT});
    PUT(.type = ENTRY_END);
    ck_assert(trace_writer_flush(&writer));
    trace_writer_free(&writer);
    return fd;
}

START_TEST(unknown_notes_and_entries_change_nothing)
{
    const struct note future = {future_types[_i], {1, 2, 3}, "new", 3};
    uint8_t records[4 * RECORD_MAX + NOTE_HEAD_MAX];
    struct record_state state = {0};
    uint8_t *end = record_put(records, &state, 10, (struct record){RECORD_ALLOC, 64, .size = 100});
    end = put_note(end, &state, 11, future);
    end = record_put(end, &state, 12, (struct record){RECORD_ALLOC, 256, .size = 20});
    end = record_put(end, &state, 13, (struct record){RECORD_FREE, .address = 64});

    int fd = write_trace(&future, records, end);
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

START_TEST(threads_that_had_one_id_are_filtered_apart)
{
    static const char *const names[] = {"early", "later"};
    uint8_t records[1024], *end = records;
    struct record_state state = {0};
    for (uint64_t i = 1; i <= COUNT_OF(names); i++) {
        end = put_note(end, &state, 10 * i, (struct note){NOTE_THREAD_START, .numbers = {7}});
        end = record_put(end, &state, 0, (struct record){RECORD_ALLOC, 64 * i, .size = i});
        end = put_note(end, &state, 0, (struct note){NOTE_THREAD_END, {7}, names[i - 1], 5});
    }
    int fd = write_trace(&(struct note){.type = ENTRY_WATERMARK}, records, end);
    AUTO_FREE char *path = format_string("/proc/self/fd/%d", fd);

    struct error error;
    CLEANUP(run_free) struct run run;
    CLEANUP(history_free) struct history history;
    ck_assert_int_eq(history_load(&history, &run, path, (struct replay_options){0}, false, &error),
                     0);
    const filter terms = {&(struct term){FILTER_THREAD, .text = names[_i]}, .count = 1};
    CLEANUP(selection_free) struct selection selection;
    ck_assert_int_eq(selection_make(&selection, &history, &terms, &error), 0);
    CLEANUP(breakdown_free) struct breakdown breakdown;
    breakdown_make(&breakdown, &selection);
    ck_assert_uint_eq(breakdown.total.allocated.bytes, _i + 1);
    close(fd);
}

SUITE(replay)
{
    tcase_add_loop_test(tests, threads_that_had_one_id_are_filtered_apart, 0, 2);
    tcase_add_loop_test(tests, unknown_notes_and_entries_change_nothing, 0, COUNT_OF(future_types));
}
