#include "scan/frames.h"

#include <link.h>

#include "base/host.h"
#include "unwind/cursor.h"
#include "writer/modules.h"
#include "writer/wanted.h"

/* These bound the pause, since a frame costs as much as scanning several kilobytes. What lies
 * further out is known only as the thread's stack. */
enum {
    FRAMES_MAX = 2048,           /* of one thread */
    FRAMES_OF_ALL_MAX = 1 << 17, /* shared out among the threads */
    FRAMES_MIN = 64,             /* however many threads there are */
};

/* One step of the unwinder. */
struct frame {
    struct cursor own, caller;
    /* Where its registers' values are now: on the stack, or as cursor.h has it. */
    uintptr_t homes[REGISTER_COUNT];
    uintptr_t saves[REGISTER_COUNT]; /* where it has saved its caller's */
};

/* A function may use a callee-saved register only once it has saved its caller's value. So one that
 * passes unchanged through several frames belongs to the outermost, which saved it. */
static bool may_own(const struct frame *frame, unsigned number)
{
    if (number == REGISTER_SP || number == REGISTER_PC || frame->homes[number] == SAVED_ELSEWHERE)
        return false;
    return frame->own.interrupted ||
           (register_survives_calls(number) && frame->saves[number] != SAVED_IN_PLACE);
}

static size_t list_registers(const struct frame *frame, const struct regions *regions,
                             uint8_t *bytes)
{
    uint8_t *end = bytes;
    uintptr_t sp = frame->own.registers.value[REGISTER_SP];
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        uintptr_t value = frame->own.registers.value[number], home = frame->homes[number];
        uintptr_t pointer = may_own(frame, number) ? regions_pointer(regions, value) : 0;
        bool saved = home != SAVED_IN_PLACE;
        if (pointer)
            end = varint_put(varint_put(end, 2 * number + saved),
                             saved ? zigzag((intptr_t)(home - sp)) : pointer);
    }
    return end - bytes;
}

static void note_frame(struct lane *lane, const struct regions *regions, uint32_t tid,
                       const struct frame *frame)
{
    const uintptr_t *registers = frame->own.registers.value;
    uintptr_t address = cursor_address(&frame->own), sp = registers[REGISTER_SP];
    uintptr_t size = frame->caller.registers.value[REGISTER_SP] - sp;
    struct dl_find_object module;
    /* The frame below an interrupted one is the kernel's. */
    if (frame->caller.interrupted || span_has(host.shim, address) ||
        _dl_find_object((void *)address, &module) != 0)
        return;
    uint64_t key = modules_key(&module);
    address -= module.dlfo_link_map->l_addr;
    wanted_add(WANTED_FRAME, key, address);

    /* A frame pointer that points anywhere else is just another register, with the program's data.
     */
    uintptr_t bp_offset = registers[REGISTER_BP] - sp;
    uint8_t bytes[2 * REGISTER_COUNT * VARINT_MAX];
    NOTE(lane, NOTE_THREAD_FRAME,
         .numbers = {tid, key, address, sp, size, bp_offset <= size ? bp_offset + 1 : 0,
                     frame->own.interrupted ? RED_ZONE_BYTES : 0},
         .bytes = bytes, .size = list_registers(frame, regions, bytes));
}

static void note_thread(struct lane *lane, const struct regions *regions,
                        const struct parked *thread, size_t most)
{
    struct stack_reader reader = {0};
    struct frame frame = {.caller = {parking_registers(thread), .interrupted = thread->wait}};
    for (size_t count = 0; count < most; count++) {
        frame.own = frame.caller;
        if (cursor_step_with_saves(&frame.caller, &reader, frame.saves) != CURSOR_MOVED)
            break;
        note_frame(lane, regions, thread->tid, &frame);
        for (unsigned number = 0; number < REGISTER_COUNT; number++)
            if (frame.saves[number] != SAVED_IN_PLACE)
                frame.homes[number] = frame.saves[number];
    }
}

void frames_note(struct lane *lane, const struct regions *regions, const struct world *world)
{
    size_t share = FRAMES_OF_ALL_MAX / (world->count ?: 1);
    share = share < FRAMES_MIN ? FRAMES_MIN : share > FRAMES_MAX ? FRAMES_MAX : share;
    for (const struct task *task = world->tasks; task < world->tasks + world->count; task++)
        if (task->parked)
            note_thread(lane, regions, task->parked, share);
    wanted_flush();
    /* Another thread's pointers must not stay here, for a later checkpoint to find. */
    arch_clear_vectors();
}
