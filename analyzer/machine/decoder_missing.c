/* Stands in for decoder.c in a build without capstone. */
#include "machine/decoder.h"

struct decoder *decoder_new(struct module_code *code)
{
    (void)code;
    return NULL;
}

void decoder_free(struct decoder *decoder)
{
    (void)decoder;
}

const struct calling_convention *decoder_convention(const struct decoder *decoder)
{
    (void)decoder;
    return NULL;
}

bool decoder_read(struct decoder *decoder, uint64_t address, struct instruction *instruction)
{
    (void)decoder, (void)address, (void)instruction;
    return false;
}
