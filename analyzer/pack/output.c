#include "pack/output.h"

enum {
    HELD_BYTES_MAX = 32 << 20
};

void pack_output_start(struct pack_output *output, int fd)
{
    *output = (struct pack_output){.jumps_number = 1};
    trace_writer_start_packed(&output->writer, fd, JUMPS_VERSION);
}

void pack_output_put(struct pack_output *output, const struct note *entry)
{
    entry_add_note(&output->held, entry);
}

bool pack_output_is_full(const struct pack_output *output)
{
    return output->held.count >= HELD_BYTES_MAX ||
           output->jumps.count + VARINT_MAX > OUTPUT_ENTRY_MAX;
}

void pack_output_release(struct pack_output *output)
{
    trace_writer_fit(&output->writer, &(struct note){ENTRY_JUMPS,
                                                     {output->jumps_number++},
                                                     output->jumps.items,
                                                     output->jumps.count});
    size_t size = output->held.count;
    array_extend(&output->held, size + DECODE_PADDING);
    const uint8_t *cursor = output->held.items, *end = cursor + size;
    for (struct note entry; cursor < end && note_get(&cursor, end, &entry);)
        trace_writer_fit(&output->writer, &entry);
    output->held.count = output->jumps.count = 0;
}

int pack_output_finish(struct pack_output *output)
{
    pack_output_put(output, &(struct note){.type = ENTRY_END});
    pack_output_release(output);
    trace_writer_flush(&output->writer);
    trace_writer_free(&output->writer);
    array_free(&output->held);
    array_free(&output->jumps);
    return output->writer.error;
}
