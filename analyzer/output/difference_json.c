#include "output/chain_json.h"
#include "output/holder_words.h"

static json_object *put_member_share(struct json_writer *writer, json_object *list,
                                     const struct member_share *share)
{
    const struct member_name *member = &share->member;
    json_object *object = json_put_object(list, NULL);
    json_add_amount(object, "", share->amount);
    json_add_member(object, member);
    if (!member->owner)
        json_put_holder(writer, object, "holder", &member->holder);
    return object;
}

static void add_growth(struct json_writer *writer, json_object *object, const struct block_set *set)
{
    json_object *members = json_put_array(object, "members");
    ARRAY_EACH (share, &set->members) {
        json_object *list = json_put_array(put_member_share(writer, members, share), "inner");
        ARRAY_EACH (inner, &share->inner)
            put_member_share(writer, list, inner);
    }
    json_object *types = json_put_array(object, "types");
    ARRAY_EACH (share, &set->types) {
        json_object *item = json_put_object(types, NULL);
        json_put_type(writer, item, share->name);
        json_add_amount(item, "", share->amount);
    }
}

static void add_set(struct json_writer *writer, json_object *object, const struct block_set *set)
{
    json_add_amount(object, "", set->amount);
    json_put_number(object, "largest_bytes", set->largest);
    json_object *sites = json_put_array(object, "sites");
    ARRAY_EACH (share, &set->sites) {
        json_object *site = json_put_object(sites, NULL);
        json_add_amount(site, "", share->amount);
        json_put_number(site, "largest_bytes", share->largest);
        json_add_stack(writer, site, share->stack);
    }
    json_object *holders = json_put_array(object, "holders");
    ARRAY_EACH (share, &set->holders) {
        json_object *item = json_put_object(holders, NULL);
        json_add_amount(item, "", share->amount);
        json_put_holder(writer, item, "holder", &share->holder);
    }
    add_growth(writer, object, set);
}

void json_add_difference(struct json_writer *writer, json_object *object,
                         const struct process *process, const struct checkpoint *checkpoint)
{
    const struct difference *difference = &checkpoint->difference;
    const struct checkpoint *earlier = &process->checkpoints.items[difference->since - 1];
    json_put_text(object, "from", earlier->name);
    json_put_text(object, "to", checkpoint->name);
    json_add_amount(object, "freed_", amount_less(earlier->live, difference->survivors.amount));
    add_set(writer, json_put_object(object, "added"), &difference->added);
    add_set(writer, json_put_object(object, "survivors"), &difference->survivors);
}
