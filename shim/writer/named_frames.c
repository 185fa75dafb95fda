#include "writer/named_frames.h"

#include <string.h>

/* By a frame's address, its number; and by a module's kind, whether it is recorded. */
static struct cache written;

void named_frames_start(void)
{
    cache_reset(&written);
}

static uint64_t module_key(struct lane *lane, enum module_flags kind)
{
    const char *name = kind == MODULE_PYTHON ? "python" : "jit";
    uint64_t key = hash_text(kind, name) | 1;
    if (!cache_get(&written, kind)) {
        NOTE(lane, NOTE_MODULE, .numbers = {key, kind}, .bytes = name, .size = strlen(name));
        cache_put(&written, kind, true);
    }
    return key;
}

static uint8_t *put_text(uint8_t *out, const char *text, size_t size)
{
    size = size ? strnlen(text, size < FRAME_NAME_BYTES_MAX ? size : FRAME_NAME_BYTES_MAX) : 0;
    if (size)
        out = mempcpy(out, text, size);
    *out++ = 0;
    return out;
}

uint32_t named_frame(enum module_flags kind, const struct frame_names *names)
{
    uint64_t hash = hash_bytes(hash_number(kind) + names->line, names->file, names->file_size);
    /* 56 bits, which take eight bytes as a varint. No kind is odd. */
    uint64_t address = hash_bytes(hash, names->function, names->function_size) >> 8 | 1;
    uint32_t frame = cache_get(&written, address);
    if (frame)
        return frame;

    struct lane *lane = lane_take(NULL);
    if (!lane)
        return 0;
    uint8_t *bytes = lane_scratch(lane);
    frame = bytes ? rules_new_frame() : 0;
    if (frame) {
        uint8_t *end = varint_put(bytes, names->line);
        end = put_text(end, names->function, names->function_size);
        end = put_text(end, names->file, names->file_size);
        NOTE(lane, NOTE_FRAME, .numbers = {frame, module_key(lane, kind), address}, .bytes = bytes,
             .size = end - bytes);
        cache_put(&written, address, frame);
    }
    lane_release(lane);
    return frame;
}
