#include "writer/notes.h"

#include <string.h>

#include "base/clock.h"
#include "base/host.h"
#include "base/output.h"
#include "base/proc.h"
#include "writer/stacks.h"
#include "writer/thread.h"

/* How long a reading of the RSS serves a thread's phase edges. A reading takes some microseconds,
 * so a loop of short phases spends about a twentieth of its time on them. */
enum {
    RSS_SHARED_NS = 100000
};

/* It is kept across a fork, since keys mean the same in every process of a trace. */
static struct cache written_names;

void note_problem(struct lane *lane, const char *problem)
{
    NOTE(lane, NOTE_PROBLEM, .bytes = problem, .size = strlen(problem));
}

size_t name_size(struct lane *lane, const char *name, size_t limit)
{
    size_t size = name ? strnlen(name, limit + 1) : 0;
    if (size <= limit)
        return size;
    note_problem(lane,
                 "a name longer than 1024 bytes, or a label's value longer than 4096, was cut");
    return limit;
}

void note_named(struct lane *lane, enum note_type type, uint64_t number, const char *name)
{
    NOTE(lane, type, .numbers = {number}, .bytes = name,
         .size = name_size(lane, name, NAME_BYTES_MAX));
}

uint64_t name_key(struct lane *lane, const char *name, size_t size)
{
    /* 56 bits, which take eight bytes as a varint. */
    uint64_t key = hash_bytes(0, name, size) >> 8 | 1;
    if (unlikely(!cache_get(&written_names, key))) {
        NOTE(lane, NOTE_NAME, .numbers = {key}, .bytes = name, .size = size);
        cache_put(&written_names, key, true);
    }
    return key;
}

void names_forget(void)
{
    cache_reset(&written_names);
}

/* `now` is from before the reading, so one that was held up is not taken for a recent one. */
static uint64_t recent_rss(struct thread *thread, uint64_t now)
{
    if (now >= thread->rss_expiry) {
        thread->rss = proc_rss();
        atomic_signal_fence(memory_order_seq_cst);
        thread->rss_expiry = now + RSS_SHARED_NS;
    }
    return thread->rss;
}

void note_usage(struct lane *lane, enum note_type type, const char *name)
{
    struct note note = {type, .bytes = name, .size = name_size(lane, name, NAME_BYTES_MAX)};
    /* The system calls take microseconds, and may be preempted. So they come outside the phase, and
     * not between a phase's start time and its stamp, since that pair calibrates the clock. */
    if (type == NOTE_PHASE_BEGIN)
        note.numbers[2] = recent_rss(lane->thread, clock_time());
    else
        note.numbers[0] = clock_time();
    note.numbers[1] = clock_ns(clocks.read, CLOCK_PROCESS_CPUTIME_ID);
    if (type == NOTE_PHASE_BEGIN)
        note.numbers[0] = clock_time();
    else
        note.numbers[2] =
            type == NOTE_USAGE ? proc_rss() : recent_rss(lane->thread, note.numbers[0]);
    if (type == NOTE_USAGE) {
        note.numbers[3] = proc_status(0).peak_rss;
        note.numbers[4] = memory_used() + chunks_mapped_bytes;
        note.numbers[5] = cache_bytes(&stack_trie) + cache_bytes(&rule_cache);
    }
    lane_note(lane, &note);
}

void note_in_parts(struct lane *lane, enum note_type type, const char *bytes, size_t size)
{
    for (size_t done = 0; done < size; done += NOTE_BYTES_MAX)
        NOTE(lane, type, .bytes = bytes + done,
             .size = size - done < NOTE_BYTES_MAX ? size - done : NOTE_BYTES_MAX);
}

void note_command(struct lane *lane)
{
    for (char **argument = host.arguments; *argument; argument++)
        note_in_parts(lane, NOTE_COMMAND, *argument, strlen(*argument) + 1);
}

void note_owner_rules(struct lane *lane)
{
    for (const char *line = host.owner_rules; line && *(line += strspn(line, "\r\n"));) {
        size_t size = strcspn(line, "\r\n");
        if (size <= NAME_BYTES_MAX)
            NOTE(lane, NOTE_OWNER_RULE, .bytes = line, .size = size);
        else
            note_problem(lane,
                         "a line of " VARIABLE_OWNER_OF " is over 1024 bytes, and was ignored");
        line += size;
    }
}

void note_path_labels(struct lane *lane)
{
    for (const char *line = output_labels(); *(line += strspn(line, "\n"));) {
        char label[NAME_BYTES_MAX];
        size_t size = strcspn(line, "\n"), key_size = strcspn(line, "=\n");
        if (key_size < size && size <= sizeof label) {
            memcpy(mempcpy(label, line, key_size), line + key_size + 1, size - key_size - 1);
            NOTE(lane, NOTE_LABEL, .numbers = {key_size}, .bytes = label, .size = size - 1);
        }
        line += size;
    }
}
