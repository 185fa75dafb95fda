/* What each processor provides to turn capstone's instructions into ours.
 *
 * capstone's account of which operands are written has gaps, and differs between its versions. So a
 * translation takes an unknown instruction to overwrite all that it might. */
#pragma once

/* Its pkg-config file names the folder of its headers in some releases, and the parent in others.
 */
#if __has_include(<capstone.h>)
#include <capstone.h>
#else
#include <capstone/capstone.h>
#endif

#include "machine/instruction.h"

struct processor {
    unsigned elf_machine;
    cs_arch architecture;
    cs_mode mode;
    struct calling_convention convention;
    /* `instruction` has its address and size, and is otherwise zero. */
    void (*translate)(const cs_insn *source, struct instruction *instruction);
};

extern const struct processor processor_x86_64, processor_aarch64;

static inline void add_move(struct instruction *instruction, struct operand to, struct operand from)
{
    if (instruction->move_count < MOVES_MAX)
        instruction->moves[instruction->move_count++] = (struct move){to, from, false};
}

static inline void add_product(struct instruction *instruction, struct operand to, unsigned left,
                               unsigned right)
{
    add_move(instruction, to,
             (struct operand){.base = left, .index = right, .scale = 1, .size = WORD_BYTES});
    instruction->moves[instruction->move_count - 1].multiplies = true;
}

static inline void add_overwrite(struct instruction *instruction, struct operand operand)
{
    if (operand.is_memory)
        add_move(instruction, operand, operand_register(REGISTER_UNKNOWN));
    else
        instruction->clobbers |= register_bit(operand.base);
}

static inline bool is_in_group(const cs_insn *source, unsigned group)
{
    for (unsigned i = 0; i < source->detail->groups_count; i++)
        if (source->detail->groups[i] == group)
            return true;
    return false;
}
