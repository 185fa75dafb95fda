/* Finds the files that describe a module, and proves that each belongs to it. */
#pragma once

#include "base/array.h"
#include "symbols/elf_file.h"
#include "symbols/symbol_file.h"

/* Either may be null. The binary has the machine code, and a debug file has none. */
struct module_files {
    struct elf_file *binary, *debug;
};

struct module_files locate_module(const struct module_identity *module,
                                  const struct file_search *search);

/* Whether dwz has moved a part of the file's DWARF into a file that it shares with others. Its name
 * is in .gnu_debugaltlink, or in DWARF 5's .debug_sup. `*shared` is that file, or null. */
bool locate_shared_dwarf(const struct elf_file *debug, const struct file_search *search,
                         struct elf_file **shared);

typedef ARRAY(struct candidate {
    const struct root_folder *root; /* or null */
    char *path;
}) candidate_list;

void candidates_free(candidate_list *candidates);

/* Adds the places where a .dwo or .dwp file may be, given the path that it was written to and the
 * file that refers to it. The caller proves that one is right. */
void locate_split_dwarf(const char *path, const struct elf_file *referrer,
                        const struct file_search *search, candidate_list *candidates);
