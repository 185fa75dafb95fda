/* The part of a checkpoint's document that the Holders tab draws. */
#include "model/details.h"
#include "output/chain_json.h"
#include "output/chain_words.h"
#include "output/holder_words.h"
#include "viewer/checkpoint_document.h"

static void add_hits_outside_heap(const struct run *run, json_object *list,
                                  const struct sentinel *sentinel)
{
    for (enum place place = PLACE_LIVE + 1; place < PLACES; place++) {
        uint64_t rest = sentinel->hits[place];
        ARRAY_EACH (group, &sentinel->groups) {
            if (group->place != place)
                continue;
            json_put_owned(list, NULL, describe_hits_outside_heap(run, group));
            rest -= group->hits;
        }
        if (rest)
            json_put_owned(list, NULL,
                           format_string("%s of the kind \"%s\"; --top 0 shows all",
                                         human_many(rest, "more hit").text, place_names[place]));
    }
    if (sentinel->erased)
        json_put_owned(list, NULL, describe_erased_hits(sentinel));
}

static void add_sentinel(struct json_writer *writer, json_object *object,
                         const struct checkpoint *checkpoint, const struct sentinel *sentinel)
{
    json_add_sentinel(writer, object, checkpoint, sentinel);
    json_put_owned(object, "summary", describe_sentinel(sentinel, sentinel->chains.ends, NULL));
    add_hits_outside_heap(writer->run, json_put_array(object, "hits_outside_heap"), sentinel);
    json_add_chains(writer, json_put_object(object, "chains"), &sentinel->chains);
}

/* The tree can be long, so a row has no key for what it lacks. */
static void put_if_any(json_object *object, const char *key, char *text)
{
    if (text)
        json_put_owned(object, key, text);
}

/* `places` has each listed type's place in the Types tab's list, plus one. */
static void add_own_types(json_object *object, const type_shares *types, const struct map *places)
{
    json_object *list = json_put_array(object, "own_types");
    ARRAY_EACH (share, types) {
        uint32_t place = map_get(places, (uintptr_t)share->name);
        if (!place)
            continue;
        json_object *pair = json_put_array(list, NULL);
        json_put_number(pair, NULL, place - 1);
        json_put_number(pair, NULL, share->amount.bytes);
    }
}

static json_object *holder_row(struct json_writer *writer, const struct holder_detail *detail,
                               const struct map *type_places)
{
    const struct dominator *entry = &detail->entry;
    json_object *object = json_new_object();
    json_put_number(object, "depth", entry->depth);
    json_add_amount(object, "", entry->dominated);
    json_add_amount(object, "own_", detail->own);
    if (detail->is_cut_below)
        json_put_bool(object, "is_cut_below", true);
    if (detail->unlisted)
        json_put_number(object, "unlisted", detail->unlisted);
    put_if_any(object, "root", describe_entry_root(writer->run, entry));
    put_if_any(object, "member", describe_entry_member(writer->run, entry));
    put_if_any(object, "title", describe_entry_blocks(entry));
    if (entry->type)
        json_put_text(object, "type", entry->type);
    if (detail->own_types.count)
        add_own_types(object, &detail->own_types, type_places);
    if (entry->has_origin)
        json_add_origin(writer, json_put_object(object, "origin"), &entry->origin);
    else
        json_add_stack(writer, json_put_object(object, "line"), detail->largest_line.stack);
    if (detail->line_count > 1 && !entry->has_origin)
        json_put_number(object, "line_bytes", detail->largest_line.amount.bytes);
    return json_sealed(object);
}

void add_member_words(const struct run *run, json_object *object, const struct member_name *member)
{
    json_put_owned(object, "member", describe_member(run, member));
    /* The words for a whole variable have its type already. */
    bool is_whole = !member->owner && !(member->path && *member->path) && member->holder.type;
    json_put_owned(object, "container",
                   member->container && !is_whole ? describe_type(member->container) : NULL);
}

static json_object *put_growth(const struct run *run, json_object *list,
                               const struct member_share *share)
{
    json_object *object = json_put_object(list, NULL);
    json_add_amount(object, "", share->amount);
    add_member_words(run, object, &share->member);
    return object;
}

/* By member; or where nothing has a type, by root. */
static void add_growth(const struct run *run, json_object *object, const struct block_set *added)
{
    json_add_amount(object, "", added->amount);
    json_put_number(object, "count", added->member_count ?: added->holder_count);
    json_object *list = json_put_array(object, "members");
    ARRAY_EACH (share, &added->members) {
        json_object *inner = json_put_array(put_growth(run, list, share), "inner");
        ARRAY_EACH (one, &share->inner)
            put_growth(run, inner, one);
    }
    if (!added->member_count)
        ARRAY_EACH (root, &added->holders)
            put_growth(
                run, list,
                &(struct member_share){.member.holder = root->holder, .amount = root->amount});
}

/* Of a list before it was cut. */
static void put_total(json_object *parent, const char *key, size_t count, struct amount amount)
{
    json_object *object = json_put_object(parent, key);
    json_put_number(object, "count", count);
    json_add_amount(object, "", amount);
}

static void add_lost(struct json_writer *writer, json_object *object,
                     const struct checkpoint *checkpoint, size_t top)
{
    const struct leaks *lost = &checkpoint->lost;
    json_put_owned(object, "summary", describe_leaks(checkpoint));
    json_add_leaks(writer, object, checkpoint, top);
    json_put_number(object, "site_count", lost->sites.count);
    json_add_chains(writer, json_put_object(object, "chains"), &lost->chains);

    struct amount cycles = {0}, exempted = {0};
    ARRAY_EACH (cycle, &lost->cycles)
        amount_add(&cycles, cycle->amount);
    put_total(object, "all_cycles", lost->cycles.count, cycles);
    ARRAY_EACH (one, &lost->exempted)
        amount_add(&exempted, one->amount);
    put_total(object, "all_exempted", lost->exempted.count, exempted);
}

void add_holders_tab(struct json_writer *writer, json_object *object,
                     const struct checkpoint *checkpoint, size_t top)
{
    json_object *roots = json_put_object(object, "roots");
    ARRAY_EACH (root, &checkpoint->roots) {
        json_object *item = json_put_object(roots, root->total.name);
        json_add_root(item, root);
        json_put_bool(item, "lapsed", root->lapsed);
    }
    json_object *sentinels = json_put_object(object, "sentinels");
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        add_sentinel(writer, json_put_object(sentinels, sentinel->name), checkpoint, sentinel);
    struct map type_places = {0};
    ARRAY_EACH (type, &checkpoint->details->types)
        *map_slot(&type_places, (uintptr_t)type->share.name) =
            type - checkpoint->details->types.items + 1;
    json_object *holders = json_put_array(object, "holders");
    ARRAY_EACH (detail, &checkpoint->details->holders)
        json_put(holders, NULL, holder_row(writer, detail, &type_places));
    map_free(&type_places);
    json_put_number(object, "unlisted_holders", checkpoint->details->unlisted_holders);
    if (checkpoint->difference.since)
        add_growth(writer->run, json_put_object(object, "growth"), &checkpoint->difference.added);
    add_lost(writer, json_put_object(object, "lost"), checkpoint, top);
}
