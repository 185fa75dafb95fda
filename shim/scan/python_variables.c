#include "scan/python_variables.h"

#include "unwind/python_frames.h"

enum {
    LOCALS_MAX = 1 << 12
};

struct scope {
    enum python_scope kind;
    uint32_t name;
};

static void flush(struct python_scan *scan, struct scope scope)
{
    if (scan->end > scan->bytes)
        NOTE(scan->lane, NOTE_PYTHON_VARIABLES, .numbers = {scope.kind, scope.name},
             .bytes = scan->bytes, .size = scan->end - scan->bytes);
    scan->end = scan->bytes;
    scan->address = 0;
}

static void add_variable(struct python_scan *scan, struct scope scope, uintptr_t name,
                         uintptr_t address)
{
    python_name_word(scan, python_name_of_string(scan, name, true), address);
    if (scan->end + PYTHON_PAIR_BYTES_MAX > scan->bytes + sizeof scan->bytes)
        flush(scan, scope);
}

void python_note_namespace(struct python_scan *scan, enum python_scope kind, uint32_t name,
                           uintptr_t dict)
{
    struct scope scope = {kind, name};
    struct python_entries entries = python_entries_of_dict(&scan->reader, name ? dict : 0);
    for (uintptr_t key, value; python_entries_next(&scan->reader, &entries, &key, &value);)
        add_variable(scan, scope, key, value);
    flush(scan, scope);
}

static void note_modules(struct python_scan *scan, uintptr_t interpreter)
{
    struct stack_reader *reader = &scan->reader;
    struct python_entries modules = python_entries_of_dict(
        reader, python_word(reader, interpreter + python.at.interpreter_modules));
    for (uintptr_t name, slot; python_entries_next(reader, &modules, &name, &slot);) {
        uintptr_t module = python_word(reader, slot);
        intptr_t offset =
            (intptr_t)python_type_member(reader, python_type_of(reader, module), TYPE_DICT_OFFSET);
        if (offset > 0)
            python_note_namespace(scan, SCOPE_MODULE, python_name_of_string(scan, name, false),
                                  python_word(reader, module + offset));
    }
}

void python_note_locals(struct python_scan *scan, enum python_scope kind, uintptr_t frame)
{
    struct stack_reader *reader = &scan->reader;
    const struct python_layout *at = &python.at;
    uintptr_t code = python_reference(reader, frame + at->frame_code);
    if (python_type_of(reader, code) != python.code_type)
        return;
    uintptr_t names = python_word(reader, code + at->code_locals);
    struct scope scope = {
        kind, python_name_of_string(scan, python_word(reader, code + at->code_function), false)};
    size_t count = python_is(reader, names, PYTHON_IS_TUPLE) ? python_length(reader, names) : 0;
    for (size_t i = 0; i < count && i < LOCALS_MAX && scope.name; i++)
        add_variable(scan, scope, python_word(reader, names + at->tuple_items + i * WORD),
                     frame + at->frame_locals + i * WORD);
    flush(scan, scope);
}

/* The outermost come first, since of two locals with one value, the caller's is likelier to own
 * it. */
static void note_frames(struct python_scan *scan, uintptr_t state)
{
    static uintptr_t frames[PYTHON_DEPTH_KEPT];
    size_t count = 0;
    struct python_cursor cursor =
        python_cursor_at(&scan->reader, state, python_innermost(&scan->reader, state));
    for (size_t left = COUNT_OF(frames); left; left--) {
        struct python_step step = python_step(&scan->reader, &cursor);
        if (!step.frame && !step.call)
            break;
        if (step.frame && python_place_of(&scan->reader, step.frame).kind == PYTHON_SHOWN)
            frames[count++] = step.frame;
    }
    while (count)
        python_note_locals(scan, SCOPE_RUNNING, frames[--count]);
}

void python_note_roots(struct python_scan *scan)
{
    if (python.is_finalizing()) { /* Its lists of interpreters and threads are being freed. */
        uintptr_t interpreter = python.main_interpreter();
        if (interpreter)
            note_modules(scan, interpreter);
        return;
    }
    for (uintptr_t interpreter = python.newest_interpreter(); interpreter;
         interpreter = python.next_interpreter(interpreter)) {
        note_modules(scan, interpreter);
        for (uintptr_t state = python.first_state(interpreter); state;
             state = python.next_state(state))
            note_frames(scan, state);
    }
}
