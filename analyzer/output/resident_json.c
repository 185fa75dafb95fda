#include "output/heap_json.h"
#include "output/resident_words.h"

void json_put_advice(struct json_writer *writer, json_object *object,
                     const struct resident *resident)
{
    static const char *const actions[] = {[REMEDY_TRIM] = "malloc_trim",
                                          [REMEDY_TRIM_THRESHOLD] = "trim_threshold",
                                          [REMEDY_BOTH_TRIMS] = "trim_threshold_and_malloc_trim",
                                          [REMEDY_FEWER_ARENAS] = "fewer_arenas",
                                          [REMEDY_DECAY] = "decay",
                                          [REMEDY_MOVE_SITE] = "move_site"};
    json_object *list = json_put_array(object, "advice");
    ARRAY_EACH (remedy, &resident->remedies) {
        json_object *item = json_put_object(list, NULL);
        json_put_text(item, "action", actions[remedy->kind]);
        json_put_number(item, "bytes", remedy->bytes);
        json_put_text(item, "setting", remedy->setting);
        json_put_owned(item, "text", describe_remedy(writer->run, remedy));
        if (remedy->kind == REMEDY_MOVE_SITE)
            json_add_stack(writer, item, remedy->stack);
    }
}

void json_put_resident(struct json_writer *writer, json_object *parent,
                       const struct resident *resident)
{
    if (!resident->total_bytes) {
        json_put(parent, "resident", NULL);
        return;
    }
    json_object *object = json_put_object(parent, "resident");
    json_put_number(object, "total_bytes", resident->total_bytes);
    for (enum resident_part part = 0; part < RESIDENT_PARTS; part++)
        json_put_number(object, part_words[part].key, resident->parts[part]);
    json_object *sites = json_put_array(object, "pinning_sites");
    ARRAY_EACH (site, &resident->pinning_sites) {
        json_object *item = json_put_object(sites, NULL);
        json_put_number(item, "pinned_bytes", site->pinned_bytes);
        json_add_amount(item, "", site->amount);
        json_add_stack(writer, item, site->stack);
    }
    json_put_advice(writer, object, resident);

    const struct occupancy *occupancy = &resident->occupancy;
    json_object *picture = json_put_object(object, "occupancy");
    json_put_column(picture, "bytes_by_eighths", i, OCCUPANCY_STEPS + 1,
                    occupancy->bytes_by_step[i]);
    json_put_number(picture, "cell_bytes", occupancy->cell_bytes);
    json_put_column(picture, "cells", i, occupancy->cell_count, occupancy->cells[i]);
}
