/* All that the shim knows of the insides of each version of CPython. A new version is a row in
 * python_versions.c. The comments give the names in CPython's own headers. */
#pragma once

#include <stdint.h>

/* How an interpreter links its frames, and which call of its main loop runs each. */
enum python_linking {
    PYTHON_CALL_EACH = 1, /* each frame has a call, and each call a CFrame on the C stack */
    PYTHON_CALL_LISTS,    /* a call runs several frames, and its CFrame has the innermost */
    PYTHON_ENTRY_FRAMES,  /* a call puts a frame of its own on the C stack, outside the others */
};

/* Where an object with Py_TPFLAGS_MANAGED_DICT keeps the values of its attributes, until it has a
 * dict. */
enum python_values {
    PYTHON_VALUES_APART = 1, /* a pointer before the dict's leads to them */
    PYTHON_VALUES_TAGGED,    /* the dict's pointer does, less 1 */
    PYTHON_VALUES_INLINE,    /* they follow the object */
};

/* Offsets in bytes, unless a comment says otherwise. Every member has the same type. */
struct python_layout {
    uint16_t linking; /* an enum python_linking */
    /* 1 if PyGILState_GetThisThreadState follows a thread into a subinterpreter, and the current
     * thread state is each thread's own. */
    uint16_t follows_swaps;
    uint16_t state_is_thread_local; /* 1 if that function reads thread-local data */

    uint16_t state_call;    /* PyThreadState.cframe, or 0 */
    uint16_t call_previous; /* CFrame.previous */
    uint16_t current_frame; /* in the CFrame if it has one, and else in the PyThreadState */

    /* _PyInterpreterFrame, or PyFrameObject */
    uint16_t frame_previous, frame_code, frame_locals;
    uint16_t frame_instruction; /* instr_ptr or prev_instr; or f_lasti, which is an index */
    uint16_t frame_owner;
    uint16_t frame_is_entry;  /* is_entry, or 0 */
    uint16_t frame_copy;      /* tlbc_index, or 0 */
    uint16_t frame_generator; /* f_gen, or 0 */
    uint16_t frame_depth;     /* f_stackdepth, or 0 */

    /* PyCodeObject */
    uint16_t code_function; /* co_qualname, or co_name */
    uint16_t code_file, code_first_line, code_lines;
    uint16_t code_locals;       /* co_localsplusnames, or co_varnames */
    uint16_t code_instructions; /* co_code_adaptive, or 0 */
    uint16_t code_copies;       /* co_tlbc, or 0 */
    uint16_t code_prologue;     /* how far _co_firsttraceable is before those two */

    uint16_t ascii_text; /* sizeof(PyASCIIObject) */
    uint16_t wide_extra; /* how much larger a PyCompactUnicodeObject is */
    /* The bit at which `kind` starts in a string's state, in a free-threaded build. */
    uint16_t free_threaded_kind_bit;

    /* The rest serve checkpoints, and are those of a build with the GIL. */
    uint16_t interpreter_modules; /* PyInterpreterState's sys.modules */
    uint16_t generator_frame;     /* PyGenObject.gi_iframe; or 0, since its frame is an object */
    uint16_t tuple_items;
    uint16_t type_keys; /* PyHeapTypeObject.ht_cached_keys */
    uint16_t
        has_key_kinds; /* 1 if a dict's table has dk_kind, and leaves out the hashes of strings */
    uint16_t values;   /* an enum python_values, or 0 */
    uint16_t values_head; /* PyDictValues.values */
};

/* From 3.13 on, an interpreter publishes offsets at the start of _PyRuntime. In a row, this stands
 * for the one that is in the given word of its _Py_DebugOffsets. */
#define PUBLISHED(word) (0x8000 | (word))

/* The row for 3.MINOR, or null. */
const struct python_layout *python_layout_of(unsigned minor);
