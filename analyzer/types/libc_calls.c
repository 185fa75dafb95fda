#include "types/libc_calls.h"

#include <fnmatch.h>
#include <string.h>

#include "base/memory.h"

static const struct known_function known_functions[] = {
    {"malloc", EFFECT_ALLOCATES, 1, 0},
    {"calloc", EFFECT_ALLOCATES, 2, 1},
    {"realloc", EFFECT_ALLOCATES, 2, 0},
    {"reallocarray", EFFECT_ALLOCATES, 3, 2},
    {"aligned_alloc", EFFECT_ALLOCATES, 2, 0},
    {"memalign", EFFECT_ALLOCATES, 2, 0},
    {"valloc", EFFECT_ALLOCATES, 1, 0},
    {"_Znwm*", EFFECT_ALLOCATES, 1, 0},       /* operator new */
    {"_Znam*", EFFECT_ALLOCATES_ARRAY, 1, 0}, /* operator new[] */
    {"posix_memalign", EFFECT_ALLOCATES_INTO_FIRST, 3, 0},

    {"strdup", .effect = EFFECT_ALLOCATES_TEXT},
    {"__strdup", .effect = EFFECT_ALLOCATES_TEXT},
    {"strndup", .effect = EFFECT_ALLOCATES_TEXT},
    {"__strndup", .effect = EFFECT_ALLOCATES_TEXT},
    {"asprintf", .effect = EFFECT_ALLOCATES_TEXT},
    {"vasprintf", .effect = EFFECT_ALLOCATES_TEXT},
    {"__asprintf_chk", .effect = EFFECT_ALLOCATES_TEXT},
    {"__vasprintf_chk", .effect = EFFECT_ALLOCATES_TEXT},
    {"getline", .effect = EFFECT_ALLOCATES_TEXT},
    {"getdelim", .effect = EFFECT_ALLOCATES_TEXT},
    {"__getdelim", .effect = EFFECT_ALLOCATES_TEXT},
    {"realpath", .effect = EFFECT_ALLOCATES_TEXT},
    {"canonicalize_file_name", .effect = EFFECT_ALLOCATES_TEXT},
    {"getcwd", .effect = EFFECT_ALLOCATES_TEXT},
    {"get_current_dir_name", .effect = EFFECT_ALLOCATES_TEXT},

    {"free", .effect = EFFECT_FREES_FIRST},
    {"_ZdlPv*", .effect = EFFECT_FREES_FIRST},
    {"_ZdaPv*", .effect = EFFECT_FREES_FIRST},

    {"memset", .effect = EFFECT_RETURNS_FIRST},
    {"memcpy", .effect = EFFECT_RETURNS_FIRST},
    {"memmove", .effect = EFFECT_RETURNS_FIRST},
    {"strcpy", .effect = EFFECT_RETURNS_FIRST},
    {"strncpy", .effect = EFFECT_RETURNS_FIRST},
    {"strcat", .effect = EFFECT_RETURNS_FIRST},
    {"strncat", .effect = EFFECT_RETURNS_FIRST},
    {"__memset_chk", .effect = EFFECT_RETURNS_FIRST},
    {"__memcpy_chk", .effect = EFFECT_RETURNS_FIRST},
    {"__memmove_chk", .effect = EFFECT_RETURNS_FIRST},
    {"__strcpy_chk", .effect = EFFECT_RETURNS_FIRST},
    {"__strncpy_chk", .effect = EFFECT_RETURNS_FIRST},
    {"__strcat_chk", .effect = EFFECT_RETURNS_FIRST},

    {"abort", .effect = EFFECT_NEVER_RETURNS},
    {"exit", .effect = EFFECT_NEVER_RETURNS},
    {"_exit", .effect = EFFECT_NEVER_RETURNS},
    {"_Exit", .effect = EFFECT_NEVER_RETURNS},
    {"quick_exit", .effect = EFFECT_NEVER_RETURNS},
    {"pthread_exit", .effect = EFFECT_NEVER_RETURNS},
    {"err", .effect = EFFECT_NEVER_RETURNS},
    {"errx", .effect = EFFECT_NEVER_RETURNS},
    {"verr", .effect = EFFECT_NEVER_RETURNS},
    {"verrx", .effect = EFFECT_NEVER_RETURNS},
    {"longjmp", .effect = EFFECT_NEVER_RETURNS},
    {"_longjmp", .effect = EFFECT_NEVER_RETURNS},
    {"siglongjmp", .effect = EFFECT_NEVER_RETURNS},
    {"__longjmp_chk", .effect = EFFECT_NEVER_RETURNS},
    {"__assert_fail", .effect = EFFECT_NEVER_RETURNS},
    {"__stack_chk_fail", .effect = EFFECT_NEVER_RETURNS},
    {"_Unwind_Resume", .effect = EFFECT_NEVER_RETURNS},
    {"__cxa_throw*", .effect = EFFECT_NEVER_RETURNS},
    {"__cxa_rethrow", .effect = EFFECT_NEVER_RETURNS},
    {"__cxa_bad_*", .effect = EFFECT_NEVER_RETURNS},
    {"_ZSt9terminatev", .effect = EFFECT_NEVER_RETURNS},
    {"_ZSt*__throw_*", .effect = EFFECT_NEVER_RETURNS},
    {"_ZSt*__glibcxx_assert_fail*", .effect = EFFECT_NEVER_RETURNS},
    {"_ZNSt3__1*__throw_*", .effect = EFFECT_NEVER_RETURNS},
};

const struct known_function *libc_function(const char *symbol)
{
    if (!symbol)
        return NULL;
    AUTO_FREE char *name = must_exist(strndup(symbol, strcspn(symbol, "@")));
    for (size_t i = 0; i < COUNT_OF(known_functions); i++) {
        const char *pattern = known_functions[i].pattern;
        if (*pattern == *name && fnmatch(pattern, name, 0) == 0)
            return &known_functions[i];
    }
    return NULL;
}
