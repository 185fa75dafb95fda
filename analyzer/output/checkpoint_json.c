#include "output/chain_json.h"
#include "output/heap_json.h"
#include "output/words.h"

void json_add_blind_spots(json_object *object, const struct checkpoint *checkpoint)
{
    json_put_bool(object, "doubtful", checkpoint_in_doubt(checkpoint));
    json_put_text(object, "error", checkpoint->error ? checkpoint_error(checkpoint) : NULL);
    json_put_number(object, "unread_bytes", checkpoint->unread_bytes);
    json_put_number(object, "unread_live_bytes", checkpoint->unread_live_bytes);
    json_object *threads = json_put_array(object, "threads");
    ARRAY_EACH (thread, &checkpoint->threads) {
        json_object *item = json_new_object();
        json_put_number(item, "tid", thread->tid);
        json_put_text(item, "name", thread->name);
        json_put_bool(item, "stopped", thread->stopped);
        json_put(threads, NULL, json_sealed(item));
    }
}

static void add_hit_group(struct json_writer *writer, json_object *object,
                          const struct hit_group *group)
{
    json_put_text(object, "place", place_names[group->place]);
    json_put_number(object, "count", group->hits);
    if (group->place == PLACE_LIVE) {
        json_put_number(object, "blocks", group->blocks);
        json_put_number(object, "size", group->size);
        json_put_bool(object, "unreachable", group->unreachable);
        json_add_origin(writer, object, &group->origin);
    } else if (group->place != PLACE_RESIDUE) {
        json_put_holder(writer, object, "holder", &group->holder);
    }
}

void json_add_left_behind(struct json_writer *writer, json_object *object,
                          const struct sentinel *sentinel)
{
    json_put_number(object, "erased", sentinel->erased);
    json_object *sites = sentinel->freed_sites.count ? json_put_array(object, "freed_sites") : NULL;
    ARRAY_EACH (site, &sentinel->freed_sites) {
        json_object *item = json_put_object(sites, NULL);
        json_put_number(item, "count", site->hits);
        json_add_stack(writer, item, site->stack);
    }
}

void json_add_sentinel(struct json_writer *writer, json_object *object,
                       const struct checkpoint *checkpoint, const struct sentinel *sentinel)
{
    for (enum place place = 0; place < PLACES; place++)
        json_put_number(object, place_names[place], sentinel->hits[place]);
    json_put_number(object, "live_bytes", sentinel->live_bytes);
    json_put_number(object, "unreachable", sentinel->unreachable);
    json_object *roots = json_put_object(object, "roots");
    for (size_t i = 0; i < sentinel->roots.count; i++)
        json_put_number(roots, checkpoint->roots.items[i].total.name,
                        sentinel->roots.items[i].hits);
    json_put_text(object, "advice", sentinel->advice);
    json_add_left_behind(writer, object, sentinel);
    if (writer->for_page)
        return;
    json_object *hits = json_put_array(object, "hits");
    ARRAY_EACH (group, &sentinel->groups)
        add_hit_group(writer, json_put_object(hits, NULL), group);
}

void json_put_exempted(struct json_writer *writer, json_object *parent, const exempted_list *list,
                       size_t top)
{
    static const char *const kinds[] = {
        [EXEMPT_BLOCK] = "ignored", [EXEMPT_SCOPE] = "disabled", [EXEMPT_REGION] = "root_region"};
    json_object *array = json_put_array(parent, "exempted");
    for (size_t i = 0; i < shown_of(list->count, top); i++) {
        json_object *item = json_put_object(array, NULL);
        json_put_text(item, "kind", kinds[list->items[i].how]);
        json_add_amount(item, "", list->items[i].amount);
        json_add_stack(writer, item, list->items[i].stack);
    }
}

void json_add_leaks(struct json_writer *writer, json_object *object,
                    const struct checkpoint *checkpoint, size_t top)
{
    const struct leaks *leaks = &checkpoint->lost;
    json_add_amount(object, "", leaks_total(leaks));
    json_add_amount(object, "direct_", leaks->direct);
    json_add_amount(object, "indirect_", leaks->indirect);
    json_add_cycles(writer, object, &leaks->cycles, top);
    if (leaks->exempted.count)
        json_put_exempted(writer, object, &leaks->exempted, top);
    json_object *sites = json_put_array(object, "sites");
    for (size_t i = 0; i < shown_of(leaks->sites.count, top); i++) {
        const struct leak *leak = &leaks->sites.items[i];
        json_object *site = json_put_object(sites, NULL);
        json_add_amount(site, "direct_", leak->direct);
        json_add_amount(site, "indirect_", leak->indirect);
        json_add_amount(site, "behind_", leak->behind);
        json_put_type(writer, site, leak->type);
        json_add_stack(writer, site, leak->stack);
    }
}

static void add_share(json_object *object, const struct root_share *share)
{
    json_add_amount(object, "reachable_", share->reachable);
    json_add_amount(object, "exclusive_", share->exclusive);
}

static void add_shares(json_object *object, const root_shares *shares)
{
    ARRAY_EACH (share, shares)
        add_share(json_put_object(object, share->name), share);
}

void json_add_root(json_object *object, const struct root *root)
{
    add_share(object, &root->total);
    add_shares(json_put_object(object, "owners"), &root->owners);
    add_shares(json_put_object(object, "phases"), &root->phases);
}

void json_add_checkpoint(struct json_writer *writer, json_object *object,
                         const struct process *process, const struct checkpoint *checkpoint)
{
    json_put_text(object, "name", checkpoint->name);
    json_put_number(object, "occurrence", checkpoint->occurrence);
    json_put_text(object, "phase", checkpoint->phase);
    json_put_number(object, "time_us", process_time(process, checkpoint->stamp) / 1000);
    json_put_number(object, "pause_us", checkpoint->pause_ns / 1000);
    json_add_amount(object, "live_", checkpoint->live);
    json_add_amount(object, "unreachable_", checkpoint->unreachable);
    json_add_blind_spots(object, checkpoint);

    json_object *roots = json_put_object(object, "roots");
    json_object *sentinels = json_put_object(object, "sentinels");
    json_add_holders(writer, object, checkpoint);
    json_put_resident(writer, object, &checkpoint->resident);
    if (checkpoint->error)
        return;
    ARRAY_EACH (root, &checkpoint->roots)
        json_add_root(json_put_object(roots, root->total.name), root);
    ARRAY_EACH (sentinel, &checkpoint->sentinels)
        json_add_sentinel(writer, json_put_object(sentinels, sentinel->name), checkpoint, sentinel);
    if (checkpoint->difference.since)
        json_add_difference(writer, json_put_object(object, "difference"), process, checkpoint);
}
