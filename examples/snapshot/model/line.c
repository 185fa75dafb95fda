#include "line.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "checked.h"

void line_describe(struct line *line, const struct inputs *inputs, size_t index)
{
    const struct input *input = &inputs->items[index];
    line->text = NULL;
    switch (input->kind) {
    case INPUT_TEXT:
        snprintf(line->caption, sizeof line->caption, "user: ");
        line->text = input->payload;
        break;
    case INPUT_REPLAY:
        snprintf(line->caption, sizeof line->caption, "[replay item]");
        break;
    case INPUT_IMAGE:
        snprintf(line->caption, sizeof line->caption, "[image: image/png, %zu bytes]",
                 input->payload->size);
        break;
    case INPUT_TOOL_OUTPUT:
        snprintf(line->caption, sizeof line->caption, "[tool call-%zu: image/png, %zu bytes]",
                 index + 1, input->reader.read(input->reader.context)->size);
        break;
    }
}

size_t line_size(const struct line *line)
{
    return strlen(line->caption) + (line->text ? line->text->size : 0) + 1;
}

size_t line_copy(const struct line *line, size_t offset, char *target, size_t room)
{
    const struct {
        const char *start;
        size_t size;
    } parts[] = {
        {line->caption, strlen(line->caption)},
        {line->text ? line->text->bytes : "", line->text ? line->text->size : 0},
        {"\n", 1},
    };
    size_t copied = 0;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        size_t skipped = MIN(offset, parts[i].size);
        size_t taken = MIN(parts[i].size - skipped, room - copied);
        memcpy(target + copied, parts[i].start + skipped, taken);
        offset -= skipped;
        copied += taken;
    }
    return copied;
}
