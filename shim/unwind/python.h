/* Recognizes the CPython that a process runs, by the symbols that it exports for its extensions.
 * Nothing here locks or allocates. The only functions of the interpreter's that the shim calls are
 * those below, which read a variable and need no GIL. */
#pragma once

#include <stdatomic.h>

#include "base/lookup.h"
#include "format/hash.h"
#include "unwind/python_versions.h"

/* Offsets in a PyTypeObject, which is public, from the end of the object's header. */
enum python_type_member {
    TYPE_NAME = 8,
    TYPE_BASIC_SIZE = 16,
    TYPE_DEALLOC = 32,
    TYPE_FLAGS = 152,
    TYPE_MEMBERS = 224,
    TYPE_BASE = 240,
    TYPE_DICT = 248,
    TYPE_DICT_OFFSET = 272,
};

struct python {
    _Atomic bool is_present; /* and recognized; else the rest means nothing */
    struct span module;
    struct python_layout at;
    size_t head; /* sizeof(PyObject). Its last word is the object's type. */
    bool is_free_threaded;
    bool state_needs_loader; /* own_state may call __tls_get_addr */
    uintptr_t code_type, type_type;
    uintptr_t suspended_types[3]; /* those whose objects have a frame that is not running */

    uintptr_t (*own_state)(void);     /* PyGILState_GetThisThreadState */
    uintptr_t (*current_state)(void); /* PyThreadState_GetUnchecked */
    int (*is_finalizing)(void);
    uintptr_t (*main_interpreter)(void), (*newest_interpreter)(void);
    uintptr_t (*next_interpreter)(uintptr_t), (*first_state)(uintptr_t), (*next_state)(uintptr_t);
};

extern struct python python;

enum {
    PYTHON_REFUSAL_BYTES = 256,
    PYTHON_EPOCHS = 1 << 13
};

/* Looks for an interpreter in a module, and returns whether its frames can be read. If it has one
 * that cannot, `refusal` says why, and is else empty. `program` is the main program's. */
bool python_recognize(const struct symbol_tables *module, const struct symbol_tables *program,
                      char refusal[PYTHON_REFUSAL_BYTES]);

/* Starts afresh, in a new process image. */
void python_start(void);

/* For code that is unloaded. */
void python_forget(struct span code);

/* A free-threaded build refuses to start with PYTHONMALLOC=malloc. If heapsake set that, this
 * unsets it in such a build. */
void python_prepare(void);

/* Unless it is null, it is called with each code object just before that is freed. */
extern void (*python_on_freed_code)(uintptr_t code);

extern _Atomic uint64_t python_epochs[PYTHON_EPOCHS];

/* A number that changes when the code object at an address is freed, and seldom else. With the
 * address, it tells that object from any other that has been there. */
static ALWAYS_INLINE _Atomic uint64_t *python_epoch(uintptr_t code)
{
    return &python_epochs[code / 16 % PYTHON_EPOCHS];
}
