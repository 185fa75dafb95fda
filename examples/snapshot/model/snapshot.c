#include "snapshot.h"

#include <heapsake.h>
#include <string.h>
#include <sys/param.h>

#include "checked.h"

struct snapshot {
    void (*render)(const void *context, size_t index, struct line *line);
    void (*free_context)(void *context);
    void *context;
    size_t line_count;
    size_t line_starts[]; /* offsets in the history, and then its size */
};

static const struct {
    const char *name;
    const char *text; /* the same in every request; null for the history */
} sections[SECTION_COUNT] = {
    [SECTION_INSTRUCTIONS] = {"instructions", "Answer the user. Call a tool when it helps.\n"},
    [SECTION_HISTORY] = {"history", NULL},
    [SECTION_TOOLS] = {"tools", "screenshot: returns an image of the screen\n"},
};

struct snapshot *snapshot_capture(const struct variant *variant, struct inputs *inputs)
{
    heapsake_owner_push("snapshot");
    struct snapshot *snapshot =
        checked(calloc(1, sizeof *snapshot + (inputs->count + 1) * sizeof(size_t)));
    snapshot->render = variant->render;
    snapshot->free_context = variant->free_context;
    snapshot->line_count = inputs->count;
    snapshot->context = variant->make_context(inputs);
    heapsake_owner_pop();

    for (size_t i = 0; i < snapshot->line_count; i++) {
        struct line line;
        snapshot->render(snapshot->context, i, &line);
        snapshot->line_starts[i + 1] = snapshot->line_starts[i] + line_size(&line);
    }
    heapsake_root("snapshot", snapshot);
    return snapshot;
}

void snapshot_free(struct snapshot *snapshot)
{
    if (!snapshot)
        return;
    snapshot->free_context(snapshot->context);
    free(snapshot);
}

const char *section_name(enum section section)
{
    return sections[section].name;
}

size_t snapshot_section_size(const struct snapshot *snapshot, enum section section)
{
    const char *text = sections[section].text;
    return text ? strlen(text) : snapshot->line_starts[snapshot->line_count];
}

/* The index of the line that holds this offset of the history. */
static size_t line_at(const struct snapshot *snapshot, size_t offset)
{
    size_t low = 0;
    size_t high = snapshot->line_count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        if (snapshot->line_starts[middle] <= offset)
            low = middle;
        else
            high = middle;
    }
    return low;
}

static void read_history(const struct snapshot *snapshot, size_t offset, char *target, size_t size)
{
    for (size_t i = line_at(snapshot, offset), done = 0; done < size; i++) {
        struct line line;
        snapshot->render(snapshot->context, i, &line);
        size_t offset_in_line = offset + done - snapshot->line_starts[i];
        done += line_copy(&line, offset_in_line, target + done, size - done);
    }
}

char *snapshot_read(const struct snapshot *snapshot, enum section section, size_t offset,
                    size_t limit)
{
    size_t size = MIN(limit, snapshot_section_size(snapshot, section) - offset);
    char *text = checked(malloc(size + 1));
    if (sections[section].text)
        memcpy(text, sections[section].text + offset, size);
    else
        read_history(snapshot, offset, text, size);
    text[size] = '\0';
    return text;
}
