/* Builds the programs of tests/programs/symbols in a temporary folder, and asks about them. */
#pragma once

#include "symbols/symbol_file.h"

struct probe {
    uint64_t address;
    uint32_t line;
};

/* Each test runs in a folder of its own, where `sources` is a copy of the programs. */
void fixture_enter(void);
void fixture_leave(void);

/* Runs a shell command, which must succeed. */
void shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same, and returns what it printed, for the caller to free. */
char *shell_output(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Compiles `program`, runs it for its probes, and notes its identity as the shim would. */
void build_program(const char *compiler, const char *source);

/* Notes the identity of another module. */
void identify(const char *path);

/* Opens the module last noted, with `root` in place of /usr/lib/debug. */
struct symbol_file *open_module(void);
const struct module_identity *module_identity(void);

/* Where its debug file belongs under `root`, for the caller to free. */
char *build_id_path(void);

struct probe probe_named(const char *label);

/* The frames at an address, as "function file:line < function file:line", with files' base names.
 * It lasts until the next call. */
const char *describe(struct symbol_file *file, uint64_t address);
