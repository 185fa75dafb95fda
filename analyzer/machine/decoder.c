#include "machine/decoder.h"

#include <dlfcn.h>

#include "base/memory.h"
#include "machine/translation.h"

enum {
    LONGEST_INSTRUCTION = 15,
    /* Neighbouring calls lead through the same code, and decoding is most of the cost. */
    CACHED_INSTRUCTIONS = 1 << 13,
};

/* clang-format off */
#define CAPSTONE_FUNCTIONS(X) X(open) X(option) X(malloc) X(disasm_iter) X(free) X(close)
/* clang-format on */

#define DECLARE(name) __typeof__(cs_##name) *name; /* NOLINT(bugprone-macro-parentheses) */
struct capstone {
    CAPSTONE_FUNCTIONS(DECLARE)
};

struct decoder {
    struct module_code *code;
    const struct processor *processor;
    struct capstone capstone;
    csh handle;
    cs_insn *decoded;
    struct instruction *cache;
};

static const struct processor *const processors[] = {&processor_x86_64, &processor_aarch64};

/* The library stays loaded. Its structs differ between major versions, so no other one will do. */
static bool capstone_load(struct capstone *capstone)
{
    AUTO_FREE char *name = format_string("libcapstone.so.%d", CS_API_MAJOR);
    void *library = dlopen(name, RTLD_LAZY);
    bool whole = library;
#define LOAD(name) whole = whole && (capstone->name = dlsym(library, "cs_" #name));
    CAPSTONE_FUNCTIONS(LOAD)
    return whole;
}

struct decoder *decoder_new(struct module_code *code)
{
    const struct processor *processor = NULL;
    for (size_t i = 0; i < COUNT_OF(processors); i++)
        if (processors[i]->elf_machine == module_code_machine(code))
            processor = processors[i];
    struct capstone capstone;
    csh handle;
    if (!processor || !capstone_load(&capstone) ||
        capstone.open(processor->architecture, processor->mode, &handle) != CS_ERR_OK)
        return NULL;
    capstone.option(handle, CS_OPT_DETAIL, CS_OPT_ON);
    struct decoder *decoder = allocate(1, sizeof *decoder);
    *decoder = (struct decoder){code,
                                processor,
                                capstone,
                                handle,
                                must_exist(capstone.malloc(handle)),
                                allocate(CACHED_INSTRUCTIONS, sizeof *decoder->cache)};
    return decoder;
}

void decoder_free(struct decoder *decoder)
{
    if (!decoder)
        return;
    decoder->capstone.free(decoder->decoded, 1);
    decoder->capstone.close(&decoder->handle);
    free(decoder->cache);
    free(decoder);
}

const struct calling_convention *decoder_convention(const struct decoder *decoder)
{
    return &decoder->processor->convention;
}

bool decoder_read(struct decoder *decoder, uint64_t address, struct instruction *instruction)
{
    /* Few instructions are shorter than two bytes, so few neighbours share a slot. */
    struct instruction *cached = &decoder->cache[address / 2 % CACHED_INSTRUCTIONS];
    if (cached->address != address || !cached->size) {
        struct cursor bytes = module_code_bytes(decoder->code, address, LONGEST_INSTRUCTION);
        size_t size = cursor_left(&bytes);
        if (!size || !decoder->capstone.disasm_iter(decoder->handle, &bytes.at, &size,
                                                    &(uint64_t){address}, decoder->decoded))
            return false;
        *cached =
            (struct instruction){address, .size = decoder->decoded->size, .tested = REGISTER_FLAGS};
        decoder->processor->translate(decoder->decoded, cached);
    }
    *instruction = *cached;
    return true;
}
