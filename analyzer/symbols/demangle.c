#include "symbols/demangle.h"

#include <libiberty/demangle.h>

#include "base/text.h"

/* libiberty refuses C++ names over 1,024 bytes, which templates do reach, to spare the stack. Up to
 * this length it needs about a megabyte. */
#define LONGEST_MANGLED_NAME 8192

/* Only known suffixes go: dots are also part of Rust's and Go's names. */
static bool is_compiler_suffix(const char *suffix)
{
    static const char *const known[] = {"isra", "constprop", "part",
                                        "cold", "lto_priv",  "localalias",
                                        "llvm", "__uniq",    "specialized"};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (strcmp(suffix, known[i]) == 0)
            return true;
    return suffix[0] && !suffix[strspn(suffix, "0123456789")];
}

char *demangle(const char *symbol)
{
    /* glibc's prefix for calls to itself. */
    if (starts_with(symbol, "__GI_"))
        symbol += strlen("__GI_");
    size_t length = strcspn(symbol, "@");
    char *name = must_exist(strndup(symbol, length));
    for (char *dot; (dot = strrchr(name, '.')) && dot != name && is_compiler_suffix(dot + 1);)
        *dot = '\0';

    bool is_itanium = starts_with(name, "_Z");
    if (!is_itanium && !starts_with(name, "_R"))
        return name;
    int options = DMGL_AUTO | DMGL_PARAMS | DMGL_ANSI;
    if (is_itanium && length <= LONGEST_MANGLED_NAME)
        options |= DMGL_NO_RECURSE_LIMIT;
    char *demangled = cplus_demangle(name, options);
    if (!demangled)
        return name;
    free(name);
    return demangled;
}

const char *demangler_name(struct demangler *demangler, const char *symbol)
{
    uint32_t *number = map_slot(&demangler->by_pointer, (uintptr_t)symbol);
    if (!*number) {
        array_push(&demangler->names, demangle(symbol));
        *number = (uint32_t)demangler->names.count;
    }
    return demangler->names.items[*number - 1];
}

void demangler_free(struct demangler *demangler)
{
    ARRAY_EACH (name, &demangler->names)
        free(*name);
    array_free(&demangler->names);
    map_free(&demangler->by_pointer);
}
