/* Decodes a module's instructions, with capstone. That is loaded only when it is first needed,
 * since relocating its tables would slow the start of every command. */
#pragma once

#include "machine/instruction.h"
#include "symbols/module_code.h"

struct decoder;

/* Null if capstone is missing, or the module is for an unknown processor. */
struct decoder *decoder_new(struct module_code *code);
void decoder_free(struct decoder *decoder);

const struct calling_convention *decoder_convention(const struct decoder *decoder);

/* False if there is no valid instruction at the address. */
bool decoder_read(struct decoder *decoder, uint64_t address, struct instruction *instruction);
