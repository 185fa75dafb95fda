#include "output/chain_json.h"
#include "output/holder_words.h"

void json_put_type(struct json_writer *writer, json_object *object, const char *name)
{
    json_put_text(object, "type", name);
    if (writer->for_page)
        json_put_owned(object, "short_type", describe_type(name));
}

void json_add_member(json_object *object, const struct member_name *member)
{
    json_put_owned(object, "member", spell_member(member));
    json_put_text(object, "container", member->container);
}

static void add_dominator(struct json_writer *writer, json_object *object,
                          const struct dominator *entry)
{
    json_put_number(object, "depth", entry->depth);
    json_add_amount(object, "dominated_", entry->dominated);
    json_add_amount(object, "", entry->own);
    json_put_holder(writer, object, "holder", &entry->holder);
    if (entry->own.blocks) {
        json_add_origin(writer, object, &entry->origin);
        json_put_type(writer, object, entry->type);
    }
}

static void add_holder(struct json_writer *writer, json_object *object,
                       const struct dominator *entry)
{
    json_put_number(object, "depth", entry->depth);
    json_add_amount(object, "retained_", entry->dominated);
    json_add_amount(object, "", entry->own);
    json_put_holder(writer, object, "holder", &entry->holder);
    json_add_member(object, &entry->member);
    json_put_type(writer, object, entry->type);
    if (entry->has_origin)
        json_add_origin(writer, object, &entry->origin);
}

void json_add_holders(struct json_writer *writer, json_object *object,
                      const struct checkpoint *checkpoint)
{
    json_object *dominators = json_put_array(object, "dominators");
    ARRAY_EACH (entry, &checkpoint->dominators)
        add_dominator(writer, json_put_object(dominators, NULL), entry);
    json_object *holders = json_put_array(object, "holders");
    ARRAY_EACH (entry, &checkpoint->holders)
        add_holder(writer, json_put_object(holders, NULL), entry);
    json_object *types = json_put_array(object, "types");
    ARRAY_EACH (share, &checkpoint->types) {
        json_object *item = json_new_object();
        json_put_type(writer, item, share->name);
        json_add_amount(item, "", share->amount);
        json_put_number(item, "retained_bytes", share->retained_bytes);
        json_put(types, NULL, json_sealed(item));
    }
    json_add_amount(object, "typed_", checkpoint->typed);
}
