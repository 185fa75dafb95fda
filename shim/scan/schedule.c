#include "scan/schedule.h"

#include "base/clock.h"
#include "base/host.h"
#include "base/proc.h"
#include "scan/parking.h"
#include "scan/slack.h"
#include "unwind/python_frames.h"

/* What --checkpoint-auto may spend: this much, and a tenth of the time so far. Its periodic
 * checkpoints may use only half, so that some is left for a sudden rise, unless one is overdue. */
#define ALLOWANCE (30 * MILLISECONDS)
/* Python's own heap takes 30 ms or more to scan. */
#define PYTHON_ALLOWANCE (500 * MILLISECONDS)
#define PYTHON_START (5 * SECONDS)
#define FIRST_PERIOD (8 * MILLISECONDS)
#define BRAKE (MILLISECONDS / 2)
#define NEVER INT64_MAX

enum {
    BUDGET_DIVISOR = 10,
    AUTO_GROWTH_PERCENT = 100,
    /* A period is at least a quarter of the time so far, so a long run has few checkpoints. */
    PERIOD_DIVISOR = 4,
    /* One is overdue once the run is half as long again as at the last. */
    OVERDUE_DIVISOR = 2,
    PAUSES_IN_A_PERIOD = 4,
    BYTES_SCANNED_IN_A_NANOSECOND = 2,
    LARGE_RSS_BYTES = 16 << 20,
    FIRST_GROWTH_BYTES = 1 << 20,
    /* A thread adds to the shared count after so many bytes or events. */
    BATCH_BYTES = 16 << 10,
    BATCH_EVENTS = 32
};

bool schedule_counts;
static int64_t batch_bytes;

static struct {
    _Alignas(128) _Atomic int64_t live_bytes;
    /* When each kind is next due. */
    _Alignas(128) _Atomic int64_t above_bytes, growth_bytes, period_end_ns;
    _Atomic bool claiming, main_has_ended, python_has_ended;
    _Atomic unsigned claims;
    /* Of the checkpoints so far. */
    _Atomic uint64_t spent_ns, last_pause_ns;
    _Atomic int64_t last_bytes, most_bytes, script_bytes, last_rss, overdue_ns;
} schedule;

void schedule_forget(void)
{
    schedule_counts = false;
    schedule.live_bytes = schedule.last_bytes = schedule.most_bytes = schedule.last_rss = 0;
    schedule.script_bytes = 0;
    schedule.last_pause_ns = 0;
}

void schedule_start(bool can_count)
{
    if (!schedule_counts && can_count) {
        schedule.above_bytes = (int64_t)host.checkpoint_above_bytes ?: NEVER;
        schedule.growth_bytes =
            host.checkpoint_growth_percent || host.checkpoint_auto ? FIRST_GROWTH_BYTES : NEVER;
        schedule_counts = schedule.above_bytes != NEVER || schedule.growth_bytes != NEVER;
        batch_bytes = schedule.above_bytes < FIRST_GROWTH_BYTES ? 1 : BATCH_BYTES;
    }
    schedule.claiming = false;
    schedule.claims = 0;
    schedule.spent_ns = 0;
    uint64_t first = host.checkpoint_auto ? control->facts.start_ns + FIRST_PERIOD : 0;
    schedule.period_end_ns = (int64_t)first ?: NEVER;
    control->checkpoint_due_ns = first;
}

/* What a checkpoint will take, if there is so much more to scan than at the last. A large heap has
 * shown its own rate, which is lower the more pointers it has. */
static uint64_t expected_pause(int64_t more_bytes)
{
    uint64_t more = more_bytes > 0 ? more_bytes : 0, pause = schedule.last_pause_ns;
    uint64_t usual = more / BYTES_SCANNED_IN_A_NANOSECOND;
    int64_t scanned = schedule.last_rss;
    uint64_t own = scanned >= LARGE_RSS_BYTES ? (more >> 10) * (pause / (scanned >> 10)) : 0;
    return pause + (own > usual ? own : usual);
}

/* The time from which the budget has room for so much in all. */
static int64_t time_to_afford(uint64_t total_ns)
{
    uint64_t allowance = python.is_present ? PYTHON_ALLOWANCE : ALLOWANCE;
    return (int64_t)control->facts.start_ns + (int64_t)(total_ns - allowance) * BUDGET_DIVISOR;
}

/* The time from which one more checkpoint fits in a share of the budget. */
static int64_t affordable_at(unsigned share_divisor)
{
    uint64_t pause = expected_pause(schedule.live_bytes - schedule.last_bytes);
    return time_to_afford((schedule.spent_ns + pause) * share_divisor);
}

static int64_t later_of(int64_t first, int64_t second)
{
    return first > second ? first : second;
}

static int64_t periodic_due_at(void)
{
    int64_t usual = affordable_at(2), overdue = later_of(schedule.overdue_ns, affordable_at(1));
    return later_of(schedule.period_end_ns, usual < overdue ? usual : overdue);
}

/* The threshold that has been passed, or null. */
static _Atomic int64_t *find_due(void)
{
    int64_t live = schedule.live_bytes;
    if (live > schedule.above_bytes)
        return &schedule.above_bytes;
    bool has_grown = live >= schedule.growth_bytes;
    if (has_grown && host.checkpoint_growth_percent)
        return &schedule.growth_bytes;
    if (!host.checkpoint_auto || schedule.main_has_ended)
        return NULL;
    int64_t now = (int64_t)clock_time();
    if (has_grown && now >= affordable_at(1))
        return &schedule.growth_bytes;
    return now >= schedule.period_end_ns && now >= periodic_due_at() ? &schedule.period_end_ns
                                                                     : NULL;
}

static bool python_is_ending(void)
{
    return host.checkpoint_auto && python.is_present && !schedule.python_has_ended &&
           python.is_finalizing();
}

static void count(struct lane *lane, int64_t bytes)
{
    lane->uncounted_bytes += bytes;
    if (++lane->uncounted_events < BATCH_EVENTS && lane->uncounted_bytes < batch_bytes &&
        lane->uncounted_bytes > -batch_bytes)
        return;
    if (lane->uncounted_bytes)
        schedule.live_bytes += lane->uncounted_bytes;
    lane->uncounted_bytes = lane->uncounted_events = 0;
    /* The thread that has claimed a checkpoint may be slow to stop the others. They only brake, as
     * it may need a lock of theirs. */
    if (schedule.claims && tracing.state == TRACING_ON)
        sys_sleep(BRAKE);
    if (find_due()) {
        control->checkpoint_due_ns = clock_time();
        parking_pause_hooks();
    } else if (python_is_ending()) {
        parking_pause_hooks();
    }
}

/* --checkpoint-auto makes do with usable sizes. */
static bool is_exact(void)
{
    return host.checkpoint_above_bytes || host.checkpoint_growth_percent;
}

void schedule_allocated(struct lane *lane, const void *block, size_t size, size_t usable)
{
    count(lane, (int64_t)(usable - (is_exact() ? slack_put(block, usable, usable - size) : 0)));
}

int64_t schedule_size_of(const void *block, size_t usable)
{
    return (int64_t)(usable - (is_exact() ? slack_get(block, usable) : 0));
}

void schedule_freed(struct lane *lane, int64_t size)
{
    count(lane, -size);
}

static int64_t next_growth_bytes(void)
{
    int64_t live = schedule.live_bytes;
    return live + live / 100 * (int64_t)(host.checkpoint_growth_percent ?: AUTO_GROWTH_PERCENT);
}

/* Python's first imports would use up the budget before the program has done anything. So this
 * puts a checkpoint off, by a little, for as long as they last. */
static bool put_off(_Atomic int64_t *due)
{
    uint64_t now = clock_time();
    if (due == &schedule.above_bytes || host.checkpoint_growth_percent ||
        now - control->facts.start_ns > PYTHON_START || python.state_needs_loader ||
        !python_is_importing())
        return false;
    schedule.growth_bytes =
        later_of(schedule.growth_bytes, schedule.live_bytes + FIRST_GROWTH_BYTES);
    control->checkpoint_due_ns = now + FIRST_PERIOD;
    schedule.period_end_ns = (int64_t)(now + FIRST_PERIOD);
    return true;
}

const char *schedule_claim(void)
{
    if (!schedule_counts || atomic_exchange(&schedule.claiming, true))
        return NULL;
    _Atomic int64_t *due = find_due();
    due = due && put_off(due) ? NULL : due;
    if (due)
        *due = due == &schedule.growth_bytes ? next_growth_bytes() : NEVER;
    schedule.claims += due != NULL;
    schedule.claiming = false;
    return !due                            ? NULL
           : due == &schedule.above_bytes  ? "above"
           : due == &schedule.growth_bytes ? "growth"
                                           : PERIODIC_CHECKPOINT;
}

void schedule_end_claim(void)
{
    schedule.claims--;
}

/* --checkpoint-auto takes it if there is room for the one at exit too, or if no other has seen much
 * of the heap. A scan reads freed memory as well, so this goes by the RSS. */
bool schedule_claim_after_main(void)
{
    if (atomic_exchange(&schedule.main_has_ended, true))
        return false;
    if (host.checkpoint_after_main || schedule.most_bytes < schedule.live_bytes / 32)
        return true;
    uint64_t pause = expected_pause((int64_t)proc_rss() - schedule.last_rss);
    return (int64_t)clock_time() >= time_to_afford(schedule.spent_ns + 2 * pause);
}

bool schedule_claim_end_of_python(void)
{
    return python_is_ending() && !atomic_exchange(&schedule.python_has_ended, true);
}

/* An earlier one may have seen as much, but while it was being built and had no name yet. The heap
 * must have grown since the last script, so that a program which runs many gets few. */
bool schedule_claim_after_script(void)
{
    int64_t live = schedule.live_bytes;
    if (!schedule_counts || live <= schedule.most_bytes / 2 ||
        live <= schedule.script_bytes + schedule.script_bytes / 8)
        return false;
    schedule.script_bytes = live;
    return true;
}

void schedule_took(uint64_t pause_ns)
{
    if (!host.checkpoint_auto) {
        control->checkpoint_due_ns = schedule_counts && find_due() ? clock_time() : 0;
        return;
    }
    schedule.spent_ns += pause_ns;
    schedule.last_pause_ns = pause_ns;
    schedule.last_rss = (int64_t)proc_rss();
    schedule.last_bytes = schedule.live_bytes;
    if (schedule.last_bytes > schedule.most_bytes)
        schedule.most_bytes = schedule.last_bytes;

    int64_t now = (int64_t)clock_time(), age = now - (int64_t)control->facts.start_ns;
    schedule.period_end_ns =
        now + later_of(age / PERIOD_DIVISOR, PAUSES_IN_A_PERIOD * (int64_t)pause_ns);
    schedule.overdue_ns = now + age / OVERDUE_DIVISOR;
    control->checkpoint_due_ns = periodic_due_at();
    /* After a spike, the heap's next doubling is worth a look too. */
    if (!host.checkpoint_growth_percent && schedule.live_bytes >= FIRST_GROWTH_BYTES)
        schedule.growth_bytes = next_growth_bytes();
}
