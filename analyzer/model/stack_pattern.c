#include "model/stack_pattern.h"

#include <ctype.h>
#include <fnmatch.h>

#include "base/name_tree.h"
#include "base/short_name.h"
#include "symbols/demangle.h"

enum verdict {
    UNTRIED,
    FAILS,
    PASSES
};

bool pattern_matches(const char *pattern, const char *text)
{
    if (!text || !*text)
        return false;
    /* Only the star is special: operator[] must match itself. */
    AUTO_FREE char *glob = allocate(2 * strlen(pattern) + sizeof "**", 1);
    char *out = stpcpy(glob, *pattern == '^' ? "" : "*");
    for (pattern += *pattern == '^'; *pattern && strcmp(pattern, "$") != 0; pattern++) {
        if (strchr("?[\\", *pattern))
            *out++ = '\\';
        *out++ = *pattern;
    }
    *out = *pattern ? '\0' : '*';
    return fnmatch(glob, text, 0) == 0;
}

static bool file_matches(const char *pattern, const struct source_location *location)
{
    const char *colon = strrchr(pattern, ':');
    char *end = NULL;
    unsigned long line =
        colon && isdigit((unsigned char)colon[1]) ? strtoul(colon + 1, &end, 10) : 0;
    if (!end || *end)
        return pattern_matches(pattern, location->file);
    AUTO_FREE char *file = format_string("%.*s$", (int)(colon - pattern), pattern);
    return location->line == line && pattern_matches(file, location->file);
}

static struct function_spellings spellings_of(const struct stacks *stacks, const char *function)
{
    struct name_cache *cache = stacks->name_cache;
    struct function_spellings *known =
        array_keyed(&cache->spellings, &cache->spellings_by_name, (uintptr_t)function);
    if (!known->own) {
        CLEANUP(name_tree_free) struct name_tree tree = name_parse(function);
        const struct name_node *path = name_function(&tree);
        AUTO_FREE char *shorter = short_function_name(function);
        *known = (struct function_spellings){path ? path->source.start : function,
                                             names_keep(stacks->names, shorter)};
    }
    return *known;
}

static bool function_matches(const struct stack_pattern *pattern, const char *function)
{
    if (!function || !strpbrk(function, "<(:"))
        return pattern_matches(pattern->text, function);
    struct function_spellings name = spellings_of(pattern->stacks, function);
    /* Rust puts a method's type in brackets: <alloc::vec::Vec<T>>::push is in alloc::. */
    if (pattern_matches(pattern->text, name.own) || pattern_matches(pattern->text, name.shorter) ||
        (*name.own == '<' && pattern_matches(pattern->text, name.own + strspn(name.own, "<"))))
        return true;
    if (name.own == function || !pattern_matches(pattern->text, function))
        return false;
    AUTO_FREE char *return_type = must_exist(strndup(function, name.own - function));
    return !(pattern->spares_return_types && pattern_matches(pattern->text, return_type));
}

bool frame_matches(const struct stack_pattern *pattern, const struct frame *frame)
{
    const struct stacks *stacks = pattern->stacks;
    unsigned fields = pattern->fields ?: FIELD_FUNCTION | FIELD_FILE | FIELD_MODULE;
    for (uint32_t i = 0; i < frame->location_count; i++) {
        const struct source_location *location =
            &stacks->locations.items[frame->first_location + i];
        if ((fields & FIELD_FUNCTION && function_matches(pattern, location->function)) ||
            (fields & FIELD_FILE && file_matches(pattern->text, location)))
            return true;
    }
    return fields & FIELD_MODULE &&
           pattern_matches(pattern->text, stacks->modules.items[frame->module].path);
}

/* Only a pattern that is itself mangled is held against a mangled name. */
static bool alias_matches(const struct stack_pattern *pattern, uint32_t frame)
{
    const alias_list *aliases = frame_aliases(pattern->stacks, frame);
    if (!pattern->with_aliases || (pattern->fields && !(pattern->fields & FIELD_FUNCTION)))
        return false;
    ARRAY_EACH (alias, aliases) {
        if ((!is_still_mangled(*alias) || strstr(pattern->text, "_Z")) &&
            pattern_matches(pattern->text, *alias))
            return true;
        AUTO_FREE char *name = aliases->count > 1 ? demangle(*alias) : NULL;
        if (name && function_matches(pattern, names_keep(pattern->stacks->names, name)))
            return true;
    }
    return false;
}

bool stack_matches(struct stack_pattern *pattern, uint32_t stack)
{
    const struct stacks *stacks = pattern->stacks;
    for (; stack >= STACK_FIRST; stack = stacks->nodes.items[stack].parent) {
        uint32_t frame = stacks->nodes.items[stack].frame;
        uint8_t *verdict = array_at(&pattern->verdicts, frame);
        if (*verdict == UNTRIED)
            *verdict = frame_matches(pattern, &stacks->frames.items[frame]) ||
                               alias_matches(pattern, frame)
                           ? PASSES
                           : FAILS;
        if (*verdict == PASSES)
            return true;
    }
    return false;
}

void stack_pattern_free(struct stack_pattern *pattern)
{
    array_free(&pattern->verdicts);
}
