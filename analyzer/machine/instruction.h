/* One simple form for the instructions of every processor. It keeps what moves or offsets a 64-bit
 * word. Of anything else, it says only what is overwritten. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* The general registers have DWARF's numbers. These come after them. */
enum {
    GENERAL_REGISTERS = 32,
    REGISTER_FLAGS = GENERAL_REGISTERS, /* the difference that was last compared with 0 */
    REGISTER_SCRATCH,                   /* holds a value between the moves of one instruction */
    REGISTER_COUNT,
    REGISTER_ZERO = REGISTER_COUNT,
    REGISTER_UNKNOWN, /* any register that is not followed; what is written to it is lost */
};

enum {
    WORD_BYTES = 8,
    ARGUMENTS_MAX = 8,
    MOVES_MAX = 3,
};

typedef uint64_t register_set;

static inline register_set register_bit(unsigned number)
{
    return number < REGISTER_COUNT ? (register_set)1 << number : 0;
}

/* The sum `base + index * scale + offset`, or the memory at that address. */
struct operand {
    int64_t offset;
    int32_t scale;
    uint8_t base, index;
    bool is_memory;
    uint8_t size; /* in bytes */
};

struct move {
    struct operand to, from;
    bool multiplies; /* `from` is `base * index` */
};

enum control {
    CONTROL_NEXT,
    CONTROL_SELECT, /* it makes the first move if the condition holds, and else the second */
    CONTROL_BRANCH, /* it jumps if the condition holds */
    CONTROL_JUMP,
    CONTROL_CALL,
    CONTROL_RETURN,
    CONTROL_TRAP,
};

enum condition {
    IF_OTHER,
    IF_ZERO,
    IF_NOT_ZERO
};

struct instruction {
    uint64_t address;
    uint8_t size, move_count;
    uint8_t tested; /* the register that the condition is about */
    enum condition condition;
    enum control control;
    register_set reads;
    register_set clobbers; /* overwritten with something unknown, after the moves */
    struct operand target;
    struct move moves[MOVES_MAX];
};

/* How a processor's ABI makes calls. */
struct calling_convention {
    uint8_t stack_pointer, frame_pointer, result;
    uint8_t argument_count, arguments[ARGUMENTS_MAX];
    register_set preserved;
    uint8_t instruction_bytes; /* 0 if they differ */
    uint8_t call_pushes;       /* bytes */
};

static inline struct operand operand_sum(unsigned base, int64_t offset)
{
    return (struct operand){offset, .base = base, .index = REGISTER_ZERO, .size = WORD_BYTES};
}

static inline struct operand operand_register(unsigned number)
{
    return operand_sum(number, 0);
}

static inline struct operand operand_constant(int64_t number)
{
    return operand_sum(REGISTER_ZERO, number);
}

static inline struct operand operand_memory(struct operand address, unsigned size)
{
    address.is_memory = true;
    address.size = size;
    return address;
}
