/* What the ids and keys in an image's records stand for: frames, stacks and names. One that the
 * trace has not defined is shown as unknown, with a warning. */
#include "replay/image.h"

static void warn_of_undefined(struct image *image)
{
    image_warn(image,
               "a stack or a name is used before the trace defines it, and is shown as unknown");
}

const char *dictionary_name(struct image *image, uint64_t key)
{
    struct names *names = &image->replay->run->names;
    uint32_t number = map_get(&image->replay->name_by_key, key);
    if (!number)
        warn_of_undefined(image);
    return number ? names_text(names, number) : names_keep(names, UNKNOWN_NAME);
}

uint32_t dictionary_owner(struct image *image, uint64_t key)
{
    return key ? image_owner(image, dictionary_name(image, key)) : 0;
}

uint32_t dictionary_stack(struct image *image, uint64_t id)
{
    if (id < STACK_FIRST)
        return id;
    if (id < image->stacks.count && image->stacks.items[id].stack)
        return image->stacks.items[id].stack;
    warn_of_undefined(image);
    return STACK_UNKNOWN;
}

/* Whether a table of `count` may grow to hold an id that is being defined. */
static bool allows_id(struct replay *replay, uint64_t id, size_t count)
{
    int64_t *skipped = &replay->skipped_ids;
    if (id > count && id - count > (uint64_t)(SKIPPED_IDS_MAX - *skipped))
        return false;
    *skipped = id < count ? MAX(*skipped - 1, 0) : *skipped + (int64_t)(id - count);
    return true;
}

struct local_frame dictionary_frame(struct replay *replay, struct call call)
{
    struct run *run = replay->run;
    struct local_frame frame = {
        stacks_frame(&run->stacks, call.module_key, call.address),
        type_evidence_call(&run->type_evidence, call.module_key, call.address)};
    *array_at(&replay->calls, frame.call) = call;
    return frame;
}

static void add_frame(struct image *image, uint64_t id, struct call call)
{
    bool known = id < image->frames.count && image->frames.items[id].frame;
    if (known || allows_id(image->replay, id, MAX(image->frames.count, 1)))
        *array_at(&image->frames, id) = dictionary_frame(image->replay, call);
}

static void add_stacks(struct image *image, const struct note *note)
{
    uint64_t id = note->numbers[0], parent = note->numbers[1];
    if (id < STACK_FIRST)
        return;
    uint32_t stack = dictionary_stack(image, parent);
    struct local_path path = parent < image->paths_by_stack.count
                                 ? image->paths_by_stack.items[parent]
                                 : (struct local_path){0};
    for (const uint8_t *cursor = note->bytes, *end = cursor + note->size; cursor < end; id++) {
        bool known = id < image->stacks.count && image->stacks.items[id].stack;
        if (!known && id != image->stacks.count &&
            !allows_id(image->replay, id, image->stacks.count))
            return;
        uint64_t frame_id = varint_get(&cursor);
        struct local_frame frame = frame_id < image->frames.count ? image->frames.items[frame_id]
                                                                  : (struct local_frame){0};
        if (!frame.frame)
            warn_of_undefined(image);
        stack = stacks_push(&image->replay->run->stacks, stack, frame.frame);
        *array_at(&image->stacks, id) = (struct local_stack){.stack = stack};
        path = (struct local_path){call_paths_add(&image->call_paths, path.path, frame.call),
                                   path.depth + 1};
        *array_at(&image->paths_by_stack, id) = path;
    }
    replay_allows(image->replay, LIMIT_STACK_DEPTH, path.depth);
}

void dictionary_note(struct image *image, const struct event *event, const struct note *note)
{
    (void)event;
    struct replay *replay = image->replay;
    const uint64_t *n = note->numbers;
    if (note->type == NOTE_NAME)
        *map_slot(&replay->name_by_key, n[0]) =
            names_intern(&replay->run->names, note->bytes, note->size);
    else if (note->type == NOTE_MODULE)
        stacks_add_module(&replay->run->stacks, note);
    else if (note->type == NOTE_FRAME)
        add_frame(image, n[0], (struct call){n[1], n[2]});
    else
        add_stacks(image, note);
}
