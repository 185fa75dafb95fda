#include "symbols/demangle.h"

#include <ctype.h>
#include <libiberty/demangle.h>

#include "base/text.h"

/* libiberty refuses C++ names over 1,024 bytes, which templates do reach, to spare the stack. Up to
 * this length it needs about a megabyte. */
#define LONGEST_MANGLED_NAME 8192

/* Only known suffixes are removed, since dots are also part of Rust's and Go's names. */
static bool is_compiler_suffix(const char *suffix)
{
    static const char *const known[] = {
        "isra", "constprop", "part",        "cold",      "lto_priv",         "localalias",
        "llvm", "__uniq",    "specialized", "simdclone", "artificial_thunk", "Tgm"};
    return is_among(suffix, known, COUNT_OF(known)) ||
           (suffix[0] && !suffix[strspn(suffix, "0123456789")]);
}

/* Whether the name ends in a parallel region's number, as gcc's "main._omp_fn.1" and clang's
 * "main.omp_outlined.1" do. Each region is different source code, so its number must stay. */
static bool ends_in_region_number(const char *name, const char *last_dot)
{
    static const char *const kinds[] = {"._omp_fn",
                                        "._omp_cpyfn",
                                        "._loopfn",
                                        ".omp_outlined",
                                        ".omp_outlined.",
                                        ".omp_outlined_debug__",
                                        ".omp_outlined._debug__",
                                        ".omp_task_entry."};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        size_t length = strlen(kinds[i]);
        if ((size_t)(last_dot - name) >= length && starts_with(last_dot - length, kinds[i]))
            return isdigit((unsigned char)last_dot[1]);
    }
    return false;
}

char *demangle(const char *symbol)
{
    /* glibc's prefix for calls to itself. */
    if (starts_with(symbol, "__GI_"))
        symbol += strlen("__GI_");
    size_t length = strcspn(symbol, "@");
    char *name = must_exist(strndup(symbol, length));
    for (char *dot; (dot = strrchr(name, '.')) && dot != name && is_compiler_suffix(dot + 1) &&
                    !ends_in_region_number(name, dot);)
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

bool is_still_mangled(const char *name)
{
    return starts_with(name, "_Z");
}

const char *demangler_name(struct demangler *demangler, const char *symbol)
{
    char **name = array_keyed(&demangler->names, &demangler->by_pointer, (uintptr_t)symbol);
    if (!*name)
        *name = demangle(symbol);
    return *name;
}

void demangler_free(struct demangler *demangler)
{
    word_list_free(&demangler->names);
    map_free(&demangler->by_pointer);
}
