#include "model/owner_rule.h"

#include "base/text.h"
#include "format/spool.h"
#include "model/code_role.h"
#include "model/stack_pattern.h"

enum {
    UNTRIED,
    NO_RULE,
    FIRST_RULE
};

static const char *module_of(struct names *names, const struct source_frame *frame)
{
    const char *file = frame->location.file;
    return frame_is_script(frame) ? names_keep(names, basename(file)) : frame->module->name;
}

/* Just the folder's own name, so that a budget holds wherever the source is checked out. A name
 * that many folders have gets its parent's too. */
static const char *folder_of(struct names *names, const struct source_frame *frame)
{
    static const char *const common[] = {"src", "source", "include", "detail", "internal"};
    AUTO_FREE char *path = format_string("%s", frame->location.file ?: "");
    ARRAY(const char *) parts = {0};
    for (char *rest = path, *part; (part = strsep(&rest, "/")) && rest;) {
        if (strcmp(part, "..") == 0)
            parts.count -= parts.count > 0;
        else if (*part && strcmp(part, ".") != 0)
            array_push(&parts, part);
    }
    const char *name = frame->module->name;
    if (parts.count > 1 && is_among(*array_last(&parts), common, COUNT_OF(common)))
        name = names_format(names, "%s/%s", array_last(&parts)[-1], *array_last(&parts));
    else if (parts.count)
        name = names_keep(names, *array_last(&parts));
    array_free(&parts);
    return name;
}

static const struct short_form {
    const char *rule;
    const char *(*name)(struct names *names, const struct source_frame *frame);
} short_forms[] = {{"module", module_of}, {"folder", folder_of}};

static const struct short_form *short_form_of(const char *rule)
{
    for (size_t i = 0; i < COUNT_OF(short_forms); i++)
        if (strcasecmp(rule, short_forms[i].rule) == 0)
            return &short_forms[i];
    return NULL;
}

bool owner_rule_is_valid(const char *rule)
{
    const char *equals = strchr(rule, '=');
    return strlen(rule) <= NAME_BYTES_MAX && !strpbrk(rule, "\r\n") &&
           (equals ? equals != rule && equals[1] : short_form_of(rule) != NULL);
}

void owner_finder_add(struct owner_finder *finder, struct names *names, const char *rule)
{
    const char *equals = strchr(rule, '=');
    if (equals)
        array_push(&finder->named,
                   {names_from(names, rule, equals - rule), names_keep(names, equals + 1)});
    else
        finder->short_form = short_form_of(rule)->name;
    array_free(&finder->rule_by_frame);
}

void owner_finder_free(struct owner_finder *finder)
{
    array_free(&finder->named);
    array_free(&finder->rule_by_frame);
}

static uint16_t try_frame(const struct owner_finder *finder, const struct stacks *stacks,
                          const struct frame *frame)
{
    struct frame function = *frame;
    function.location_count = MIN(frame->location_count, 1);
    for (uint32_t i = 0; i < frame_function_count(frame); i++, function.first_location++) {
        ARRAY_EACH (rule, &finder->named) {
            struct stack_pattern pattern = {stacks, rule->pattern, .spares_return_types = true};
            if (frame_matches(&pattern, &function))
                return FIRST_RULE + (rule - finder->named.items);
        }
    }
    return NO_RULE;
}

static const char *by_pattern(struct owner_finder *finder, const struct stacks *stacks,
                              uint32_t stack)
{
    for (; stack >= STACK_FIRST && finder->named.count; stack = stacks->nodes.items[stack].parent) {
        uint32_t frame = stacks->nodes.items[stack].frame;
        uint16_t *rule = array_at(&finder->rule_by_frame, frame);
        *rule = *rule ?: try_frame(finder, stacks, &stacks->frames.items[frame]);
        if (*rule != NO_RULE)
            return finder->named.items[*rule - FIRST_RULE].name;
    }
    return NULL;
}

/* The language's own library and the allocator's wrappers work for their callers. Unlike the user's
 * frame, any other library owns what it allocates. */
static const char *by_short_form(const struct owner_finder *finder, const struct stacks *stacks,
                                 uint32_t stack)
{
    struct source_frame frame;
    const char *innermost = NULL;
    for (struct stack_cursor next = {stacks, .stack = stack}, at = next; stack_next(&next, &frame);
         at = next) {
        enum code_role role = role_at(at);
        if (role >= ROLE_INSTALLED && frame.module->name)
            return finder->short_form(stacks->names, &frame);
        innermost = innermost ?: frame.module->name;
        if (role == ROLE_STARTUP)
            break;
    }
    return innermost;
}

const char *owner_of_stack(struct owner_finder *finder, const struct stacks *stacks, uint32_t stack)
{
    const char *name = by_pattern(finder, stacks, stack);
    return name || !finder->short_form ? name : by_short_form(finder, stacks, stack);
}
