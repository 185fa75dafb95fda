/* The modules of a running process: their exports, and the frames of its threads. They are read
 * from its memory, since their files may be in another mount namespace, or have been upgraded
 * since. */
#pragma once

#include <elfutils/libdwfl.h>

#include "attach/target.h"

enum module_role {
    ROLE_OTHER,
    ROLE_PROGRAM,
    ROLE_LIBC,
    ROLE_LOADER,
    ROLE_ALLOCATOR, /* a library other than libc that has a malloc */
    ROLE_SHIM,
};

struct target_module {
    uint64_t start, end;
    const char *path;
    enum module_role role; /* ROLE_OTHER becomes ROLE_ALLOCATOR only when a frame is found in it */
    bool examined;
    Dwfl_Module *handle;
    char *image; /* its file, as far as memory has it; null until that is needed */
};

/* DWARF's numbers on x86-64. */
enum {
    DWARF_SP = 7,
    DWARF_PC = 16,
    DWARF_REGISTERS
};

struct target_code {
    const struct target *target;
    ARRAY(struct target_module) modules;
    Dwfl *session;
    bool can_unwind;
    const uint64_t *registers; /* of the thread that is being unwound */
    bool knows_all_registers;
};

/* It lasts until the target's mappings are read again. */
void target_code_open(struct target_code *code, const struct target *target);
void target_code_close(struct target_code *code);

/* The module that has a role, or null. */
const struct target_module *target_code_module(const struct target_code *code,
                                               enum module_role role);

/* The address of a function that a module defines and exports, or 0. */
uint64_t target_code_export(const struct target_module *module, const char *name);

typedef ARRAY(enum module_role) role_list;

/* The role of each frame's module, the innermost first. False if the stack cannot be followed to
 * its end. Unless `all` is set, only DWARF_SP and DWARF_PC are known. */
bool target_code_unwind(struct target_code *code, const uint64_t registers[DWARF_REGISTERS],
                        bool all, role_list *roles);
