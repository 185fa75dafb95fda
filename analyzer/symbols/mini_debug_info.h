/* MiniDebugInfo: a stripped binary's section .gnu_debugdata, as Fedora and Red Hat have it. It is
 * an ELF file, compressed by xz, with the symbols of the functions that .dynsym lacks. */
#pragma once

#include "symbols/elf_file.h"

#define MINI_DEBUG_INFO_SECTION ".gnu_debugdata"

/* That file, for the caller to close. Null if there is none, or if it is damaged. */
struct elf_file *mini_debug_info_open(const struct elf_file *binary);
