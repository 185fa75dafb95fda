/* A module's machine code, its rules for unwinding, and the functions that it imports. Each is read
 * from the binary when it is first asked for, and no descriptor is held in between. Once the file
 * has changed, nothing more is read. */
#pragma once

#include <elfutils/libdw.h>

#include "symbols/cursor.h"
#include "symbols/elf_file.h"

struct module_code;

/* It keeps no reference to the file, and reads nothing yet. */
struct module_code *module_code_new(const struct elf_file *binary);
void module_code_free(struct module_code *code);

/* EM_X86_64, for example. */
unsigned module_code_machine(const struct module_code *code);

/* Up to `size` bytes of code; none if the address is not in any. They last as long as `code`. */
struct cursor module_code_bytes(struct module_code *code, uint64_t address, size_t size);

/* The same for any part of the file that is loaded read-only. */
struct cursor module_code_constants(struct module_code *code, uint64_t address, size_t size);

/* The rules in .eh_frame, or null. */
Dwarf_CFI *module_code_cfi(struct module_code *code);

/* Before the instruction at `address`, the CFA is the register `*base` plus `*offset`. */
bool module_code_cfa(struct module_code *code, uint64_t address, unsigned *base, int64_t *offset);

struct import {
    uint64_t slot;
    const char *name;    /* mangled */
    uint64_t definition; /* its address if this module defines it too, or 0 */
};

/* The symbol whose address the loader puts into a slot of the global offset table, or null. */
const struct import *module_code_import(struct module_code *code, uint64_t slot);
