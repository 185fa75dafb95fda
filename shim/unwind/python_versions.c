#include "unwind/python_versions.h"

#include "base/sys.h"

/* clang-format off */
static const struct python_layout layouts[] = {
    [10] = {
        .linking = PYTHON_CALL_EACH, .state_call = 48, .call_previous = 8, .current_frame = 24,
        .frame_previous = 24, .frame_code = 32, .frame_locals = 352, .frame_instruction = 96,
        .frame_generator = 88, .frame_depth = 80,
        .code_function = 112, .code_file = 104, .code_first_line = 40, .code_lines = 120,
        .code_locals = 72,
        .ascii_text = 48, .wide_extra = 24,
        .interpreter_modules = 856, .tuple_items = 24,
    },
    [11] = {
        .linking = PYTHON_CALL_LISTS, .state_call = 56, .call_previous = 16, .current_frame = 8,
        .frame_previous = 48, .frame_code = 32, .frame_locals = 72, .frame_instruction = 56,
        .frame_owner = 69, .frame_is_entry = 68,
        .code_function = 128, .code_file = 112, .code_first_line = 72, .code_lines = 136,
        .code_locals = 96, .code_instructions = 184, .code_prologue = 16,
        .ascii_text = 48, .wide_extra = 24,
        .generator_frame = 80,
        .interpreter_modules = 888, .tuple_items = 24, .type_keys = 872, .has_key_kinds = 1,
        .values = PYTHON_VALUES_APART,
    },
    [12] = {
        .linking = PYTHON_ENTRY_FRAMES, .follows_swaps = 1, .state_call = 56, .current_frame = 0,
        .frame_previous = 8, .frame_code = 0, .frame_locals = 72, .frame_instruction = 56,
        .frame_owner = 70,
        .code_function = 128, .code_file = 112, .code_first_line = 68, .code_lines = 136,
        .code_locals = 96, .code_instructions = 192, .code_prologue = 16,
        .ascii_text = 40, .wide_extra = 16,
        .generator_frame = 72,
        .interpreter_modules = 944, .tuple_items = 24, .type_keys = 880, .has_key_kinds = 1,
        .values = PYTHON_VALUES_TAGGED,
    },
    [13] = {
        .linking = PYTHON_ENTRY_FRAMES, .follows_swaps = 1, .current_frame = PUBLISHED(23),
        .frame_previous = PUBLISHED(29), .frame_code = PUBLISHED(30), .frame_locals = PUBLISHED(32),
        .frame_instruction = PUBLISHED(31), .frame_owner = PUBLISHED(33),
        .code_function = PUBLISHED(37), .code_file = PUBLISHED(35),
        .code_first_line = PUBLISHED(39), .code_lines = PUBLISHED(38), .code_locals = PUBLISHED(41),
        .code_instructions = PUBLISHED(43), .code_prologue = 16,
        .ascii_text = PUBLISHED(70), .wide_extra = 16, .free_threaded_kind_bit = 2,
        .generator_frame = 72,
        .interpreter_modules = PUBLISHED(11), .tuple_items = 24, .type_keys = 880,
        .has_key_kinds = 1, .values = PYTHON_VALUES_INLINE, .values_head = 8,
    },
    [14] = {
        .linking = PYTHON_ENTRY_FRAMES, .follows_swaps = 1, .current_frame = PUBLISHED(26),
        .frame_previous = PUBLISHED(32), .frame_code = PUBLISHED(33), .frame_locals = PUBLISHED(35),
        .frame_instruction = PUBLISHED(34), .frame_owner = PUBLISHED(36),
        .frame_copy = PUBLISHED(38),
        .code_function = PUBLISHED(42), .code_file = PUBLISHED(40),
        .code_first_line = PUBLISHED(44), .code_lines = PUBLISHED(43), .code_locals = PUBLISHED(46),
        .code_instructions = PUBLISHED(48), .code_copies = PUBLISHED(49), .code_prologue = 16,
        .ascii_text = PUBLISHED(80), .wide_extra = 16, .free_threaded_kind_bit = 8,
        .generator_frame = 72,
        .interpreter_modules = PUBLISHED(12), .tuple_items = 32, .type_keys = 880,
        .has_key_kinds = 1, .values = PYTHON_VALUES_INLINE, .values_head = 8,
    },
    [15] = {
        .linking = PYTHON_ENTRY_FRAMES, .follows_swaps = 1, .state_is_thread_local = 1,
        .current_frame = PUBLISHED(26),
        .frame_previous = PUBLISHED(40), .frame_code = PUBLISHED(41), .frame_locals = PUBLISHED(43),
        .frame_instruction = PUBLISHED(42), .frame_owner = PUBLISHED(44),
        .frame_copy = PUBLISHED(46),
        .code_function = PUBLISHED(50), .code_file = PUBLISHED(48),
        .code_first_line = PUBLISHED(52), .code_lines = PUBLISHED(51), .code_locals = PUBLISHED(54),
        .code_instructions = PUBLISHED(56), .code_copies = PUBLISHED(57), .code_prologue = 16,
        .ascii_text = PUBLISHED(92), .wide_extra = 16, .free_threaded_kind_bit = 8,
        .generator_frame = 72,
        .interpreter_modules = PUBLISHED(12), .tuple_items = 32, .type_keys = 888,
        .has_key_kinds = 1, .values = PYTHON_VALUES_INLINE, .values_head = 8,
    },
};
/* clang-format on */

const struct python_layout *python_layout_of(unsigned minor)
{
    return minor < COUNT_OF(layouts) && layouts[minor].linking ? &layouts[minor] : NULL;
}
