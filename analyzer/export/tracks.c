#include "export/tracks.h"

/* A stretch is this part of the time so far, and at least this many stamps. */
enum {
    STRETCH_DIVISOR = 200,
    STRETCH_MIN = 20000
};

static track_list *list_of(struct export *export)
{
    return export->collected = export->collected ?: allocate(1, sizeof(track_list));
}

static void close_stretch(struct track *track)
{
    if (!track->stretch_end)
        return;
    bool summit = track->highest.value > MAX(track->first.value, track->last.value);
    if (summit && track->highest.stamp == track->first.stamp)
        array_push(&track->points, track->highest);
    array_push(&track->points, track->first);
    if (summit && track->highest.stamp != track->first.stamp)
        array_push(&track->points, track->highest);
    if (track->last.stamp != track->first.stamp)
        array_push(&track->points, track->last);
    track->stretch_end = 0;
}

/* A retag takes bytes away and adds them back under one stamp. The first and last points keep only
 * their stamp's final value, so that dip is never drawn. */
static void add_point(struct track *track, const struct process *process, uint64_t stamp)
{
    struct point point = {stamp, track->value};
    if (point.stamp >= track->stretch_end) {
        uint64_t age = point.stamp - process->facts.start_stamp;
        close_stretch(track);
        track->first = track->highest = point;
        track->stretch_end = point.stamp + MAX(age / STRETCH_DIVISOR, STRETCH_MIN);
    }
    track->first = point.stamp == track->first.stamp ? point : track->first;
    track->highest = point.value > track->highest.value ? point : track->highest;
    track->last = point;
}

/* Each track is drawn up to the edges of what is selected. It has had one value at all those since
 * it last changed, so the first and the last of them draw the same line as all would. */
static void draw_edges(const struct process_tracks *part, struct track *track)
{
    size_t missed = part->edges.count - track->edges_drawn;
    if (missed > 1)
        add_point(track, part->process, part->edges.items[track->edges_drawn]);
    if (missed)
        add_point(track, part->process, *array_last(&part->edges));
    track->edges_drawn = part->edges.count;
}

static void change(struct process_tracks *part, const struct replay_event *event,
                   enum track_kind kind, const char *name, int64_t value)
{
    size_t known = part->tracks.count;
    struct track *track = array_keyed(&part->tracks, &part->index, (uintptr_t)name * 4 + kind);
    if (part->tracks.count > known)
        track->edges_drawn = part->edges.count;
    draw_edges(part, track);
    track->kind = kind;
    track->name = name;
    track->value = kind == TRACK_HEAP || kind == TRACK_OWNER
                       ? (int64_t)((uint64_t)track->value + value)
                       : value;
    if (part->open)
        add_point(track, part->process, event->stamp);
}

void tracks_on_event(void *context, const struct replay_event *event)
{
    struct export *export = context;
    const filter *scope = &export->scope;
    if (event->kind == EVENT_TIME)
        return;
    struct process_tracks *part = *event->state;
    if (!part) {
        part = *event->state = allocate(1, sizeof *part);
        *part = (struct process_tracks){event->process,
                                        .open = filter_takes_moment(scope, export->run, NULL)};
        array_push(list_of(export), part);
    }
    if (is_block_event(event) && filter_takes_owner(scope, event->origin.owner)) {
        int64_t bytes = (int64_t)event_change(event).bytes;
        change(part, event, TRACK_HEAP, NULL, bytes);
        change(part, event, TRACK_OWNER, event->origin.owner, bytes);
    } else if (event->kind == EVENT_RSS && event->rss_bytes) {
        change(part, event, TRACK_RSS, NULL, (int64_t)event->rss_bytes);
    } else if (event->kind == EVENT_COUNTER) {
        change(part, event, TRACK_COUNTER, event->counter->name, event->counter->value);
    } else if (event->kind == EVENT_ENDED ||
               part->open !=
                   filter_takes_moment(scope, export->run, process_current_path(event->process))) {
        bool was_open = part->open;
        part->open = filter_takes_moment(scope, export->run, process_current_path(event->process));
        if (was_open || part->open)
            array_push(&part->edges, event->stamp);
    }
}

static void free_process(struct process_tracks *part)
{
    ARRAY_EACH (track, &part->tracks)
        array_free(&track->points);
    array_free(&part->tracks);
    array_free(&part->edges);
    map_free(&part->index);
    free(part);
}

static int by_start(const void *first, const void *second)
{
    return COMPARE((*(struct process_tracks *const *)first)->process->facts.start_stamp,
                   (*(struct process_tracks *const *)second)->process->facts.start_stamp);
}

track_list *tracks_finish(struct export *export)
{
    track_list *list = list_of(export);
    size_t kept = 0;
    ARRAY_EACH (part, list) {
        ARRAY_EACH (track, &(*part)->tracks) {
            draw_edges(*part, track);
            close_stretch(track);
        }
        if (filter_fits(&export->scope, (*part)->process))
            list->items[kept++] = *part;
        else
            free_process(*part);
    }
    list->count = kept;
    array_sort(list, by_start);
    return list;
}

void tracks_free(track_list **list)
{
    ARRAY_EACH (part, *list)
        free_process(*part);
    array_free(*list);
    free(*list);
}
