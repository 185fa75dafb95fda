#include "trace/writer.h"

#include <errno.h>
#include <unistd.h>

static void write_all(struct trace_writer *writer, const uint8_t *bytes, size_t size)
{
    writer->size += size;
    if (writer->size_max && writer->size > writer->size_max && !writer->error)
        writer->error = EFBIG;
    while (size && !writer->error) {
        ssize_t written = write(writer->fd, bytes, size);
        if (written < 0) {
            writer->error = errno == EINTR ? 0 : errno;
        } else {
            bytes += written;
            size -= written;
        }
    }
}

void trace_writer_start(struct trace_writer *writer, int fd, int compression_level)
{
    trace_writer_start_as(writer, fd, compression_level, FORMAT_VERSION);
}

void trace_writer_start_as(struct trace_writer *writer, int fd, int compression_level,
                           uint32_t version)
{
    *writer = (struct trace_writer){.fd = fd, .compressor = must_exist(ZSTD_createCCtx())};
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_compressionLevel, compression_level);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_checksumFlag, 1);

    uint8_t header[TRACE_HEADER_SIZE] = TRACE_MAGIC;
    memcpy(header + TRACE_MAGIC_SIZE, &version, sizeof version);
    write_all(writer, header, sizeof header);
}

void trace_writer_start_packed(struct trace_writer *writer, int fd, uint32_t version)
{
    enum {
        LEVEL = 16,
        /* A loop repeats hundreds of bytes, and that level would settle for the first few dozen. */
        MATCH_BYTES_WANTED = 999
    };
    trace_writer_start_as(writer, fd, LEVEL, version);
    ZSTD_CCtx_setParameter(writer->compressor, ZSTD_c_targetLength, MATCH_BYTES_WANTED);
}

void trace_writer_free(struct trace_writer *writer)
{
    ZSTD_freeCCtx(writer->compressor);
    array_free(&writer->frame);
    array_free(&writer->compressed);
}

void trace_writer_put(struct trace_writer *writer, const struct note *entry)
{
    if (!writer->frame.count)
        entry_add_number(&writer->frame, writer->frame_count++);
    entry_add_note(&writer->frame, entry);
}

void trace_writer_fit(struct trace_writer *writer, const struct note *entry)
{
    if (writer->frame.count + VARINT_MAX + NOTE_HEAD_MAX + entry->size > TRACE_FRAME_MAX)
        trace_writer_flush(writer);
    trace_writer_put(writer, entry);
}

void image_entry_put(struct sink sink, uint64_t number, const struct image_facts *facts)
{
    SINK_PUT(sink, ENTRY_IMAGE,
             .numbers = {number, facts->pid, facts->parent_pid, facts->start_stamp, facts->start_ns,
                         facts->fork_stamp, facts->cut_stamp, facts->clock, facts->flags},
             .bytes = facts->allocator, .size = strnlen(facts->allocator, sizeof facts->allocator));
}

void trace_writer_discard(struct trace_writer *writer)
{
    writer->frame_count -= writer->frame.count > 0;
    writer->frame.count = 0;
}

bool trace_writer_flush(struct trace_writer *writer)
{
    if (writer->frame.count && !writer->error) {
        array_extend(&writer->compressed, ZSTD_compressBound(writer->frame.count));
        size_t size =
            ZSTD_compress2(writer->compressor, writer->compressed.items, writer->compressed.count,
                           writer->frame.items, writer->frame.count);
        if (ZSTD_isError(size))
            writer->error = ENOMEM;
        write_all(writer, writer->compressed.items, size);
    }
    writer->frame.count = 0;
    return !writer->error;
}
