#include "output/holder_words.h"

#include <inttypes.h>

#include "base/short_name.h"
#include "base/text.h"
#include "model/user_frame.h"
#include "output/chain_words.h"

/* Less than this is what a C library keeps for itself, such as the buffer of stdout. */
enum {
    NOTABLE_BYTES = 64 << 10
};

static char *join_member(const char *owner, const struct member_name *member)
{
    /* A closure's name is a phrase that ends in a function's, which has no members. */
    bool is_phrase = starts_with(owner, "closure ") || starts_with(owner, "future ");
    AUTO_FREE char *scope = format_string(is_phrase ? "(%s)" : "%s", owner);
    return member->path ? format_string("%s%s%s", scope,
                                        !*member->path      ? ""
                                        : member->is_python ? "."
                                                            : "::",
                                        member->path)
                        : format_string("%s+%" PRIu64, scope, member->offset);
}

char *spell_member(const struct member_name *member)
{
    if (member->owner)
        return join_member(member->owner, member);
    const char *variable = holder_variable(&member->holder);
    if (!member->path || !*member->path) /* An older object's name is a member's already. */
        return holder_is_earlier(&member->holder) && variable ? format_string("%s", variable)
                                                              : NULL;
    AUTO_FREE char *path = describe_member_path(member->path, false);
    return format_string("%s%s", variable ?: "", path);
}

char *describe_member(const struct run *run, const struct member_name *member)
{
    if (member->owner) {
        AUTO_FREE char *owner = short_type_name(member->owner);
        return join_member(owner, member);
    }
    AUTO_FREE char *path = spell_member(member);
    if (!path)
        return describe_holder(run, &member->holder);
    AUTO_FREE char *function =
        member->holder.function ? bare_function_name(member->holder.function) : NULL;
    AUTO_FREE char *short_path = short_type_name(path);
    return format_string("%s%s%s", function ?: "", function ? ": " : "", short_path);
}

char *describe_entry_root(const struct run *run, const struct dominator *entry)
{
    if (!entry->own.blocks)
        return describe_holder(run, &entry->holder);
    if (entry->depth)
        return NULL;
    AUTO_FREE char *first = describe_holder(run, &entry->holder);
    return format_string("shared by several roots, first %s", first);
}

char *describe_entry_member(const struct run *run, const struct dominator *entry)
{
    const struct member_name *member = &entry->member;
    if (!member->owner && !(member->path && *member->path))
        return NULL;
    if (!entry->is_in_parent)
        return describe_member(run, member);
    return member->path ? describe_member_path(member->path, false)
                        : format_string("+%" PRIu64, member->offset);
}

char *describe_entry_blocks(const struct dominator *entry)
{
    if (!entry->own.blocks)
        return NULL;
    if (entry->is_inside)
        return entry->member.container ? short_type_name(entry->member.container)
                                       : format_string("buffers and nodes of containers");
    if (!entry->type)
        return format_string("%s", describe_amount(entry->own).text);
    AUTO_FREE char *type = short_type_name(entry->type);
    return describe_several(entry->own.blocks, type);
}

char *describe_several(uint64_t count, const char *name)
{
    static const char partial[] = "starts with ";
    if (count <= 1)
        return format_string("%s", name);
    if (starts_with(name, partial))
        return format_string("%s blocks that start with %s", human_count(count).text,
                             name + strlen(partial));
    return format_string("%s × %s", human_count(count).text, name);
}

char *describe_type(const char *name)
{
    return name ? short_type_name(name) : format_string(UNKNOWN_TYPE);
}

static struct amount untyped_of(const struct checkpoint *checkpoint)
{
    const struct type_share *unknown = array_find(&checkpoint->types, name, NULL);
    return unknown ? unknown->amount : (struct amount){0};
}

/* It rounds down, so that 100 means all. */
static unsigned percent_of(uint64_t part, uint64_t rest)
{
    return rest ? MIN(100.0 * part / ((double)part + rest), 99) : 100;
}

char *describe_typed_share(const struct checkpoint *checkpoint)
{
    struct amount typed = checkpoint->typed, untyped = untyped_of(checkpoint);
    if (!typed.blocks)
        return format_string("no block has a known type");
    return format_string("%u%% of the bytes and %u%% of the blocks have a known type",
                         percent_of(typed.bytes, untyped.bytes),
                         percent_of(typed.blocks, untyped.blocks));
}

char *describe_untyped(const struct run *run, const struct checkpoint *checkpoint)
{
    const struct site_share *largest = &checkpoint->untyped_site;
    struct amount untyped = untyped_of(checkpoint);
    if (untyped.bytes <= checkpoint->typed.bytes)
        return NULL;
    struct user_frame user = user_frame(&run->stacks, largest->stack);
    struct source_frame frame;
    if (!stack_next(&user.cursor, &frame))
        return format_string("types are found from call stacks, and these blocks have none");
    bool lacks_debug_info = user.found && !frame.location.file;
    if (run->type_evidence.lacked_capstone && !lacks_debug_info)
        return format_string(
            "the types of blocks from malloc and new need capstone, which the "
            "heapsake that recorded this lacked; install it, and run `heapsake symbolize`");
    if (untyped.bytes < NOTABLE_BYTES && !(lacks_debug_info && user.role == ROLE_USER))
        return NULL;
    if (lacks_debug_info)
        return format_string(
            "%s has no debug info; %s`heapsake symbolize` with its debug file",
            frame.module->name ?: "the program",
            user.role == ROLE_INSTALLED ? "run " : "build it with -g, and record again, or run ");
    AUTO_FREE char *site = describe_site(run, largest->stack);
    return format_string("the largest site of unknown type is %s, with %s%s", site,
                         human_bytes(largest->amount.bytes).text,
                         checkpoint->typed.blocks ? "" : "; types need -g, and not only -g1");
}
