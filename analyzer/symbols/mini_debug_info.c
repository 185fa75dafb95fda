#include "symbols/mini_debug_info.h"

#include <lzma.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/memory.h"

/* For the decoder, and again for its result. A section that needs more is damaged. */
#define MEMORY_MAX (256 << 20)

struct elf_file *mini_debug_info_open(const struct elf_file *binary)
{
    GElf_Shdr header;
    AUTO_FREE uint8_t *stored = elf_file_section(binary, MINI_DEBUG_INFO_SECTION, &header)
                                    ? elf_file_contents(binary, &header)
                                    : NULL;
    if (!stored || !elf_file_unchanged(binary))
        return NULL;
    /* The pages that are never written cost nothing. */
    AUTO_FREE uint8_t *bytes = reallocate(NULL, MEMORY_MAX, 1);
    size_t size = 0;
    if (lzma_stream_buffer_decode(&(uint64_t){MEMORY_MAX}, 0, NULL, stored, &(size_t){0},
                                  header.sh_size, bytes, &size, MEMORY_MAX) != LZMA_OK)
        return NULL;
    int descriptor = memfd_create("MiniDebugInfo", MFD_CLOEXEC);
    if (descriptor >= 0 && write(descriptor, bytes, size) == (ssize_t)size)
        return elf_file_adopt(descriptor);
    close(descriptor);
    return NULL;
}
