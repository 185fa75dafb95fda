#include "job.h"

#include <stdio.h>

#include "snapshot/model/checked.h"

static json_object *parse_made_up_text(unsigned long records)
{
    char *text;
    size_t size;
    FILE *out = checked(open_memstream(&text, &size));
    fputc('[', out);
    for (unsigned long i = 0; i < records; i++)
        fprintf(out, "%s{\"name\": \"item-%lu\", \"price\": %lu.5, \"tags\": [\"a%lu\", \"b%lu\"]}",
                i ? ",\n" : "", i, i % 1000, i % 7, i % 11);
    fputc(']', out);
    fclose(out);
    json_object *parsed = json_tokener_parse(checked(text));
    free(text);
    return parsed;
}

static json_object *index_by_name(json_object *records)
{
    if (!json_object_is_type(records, json_type_array))
        return NULL;
    json_object *index = checked(json_object_new_object());
    for (size_t i = 0; i < json_object_array_length(records); i++) {
        json_object *record = json_object_array_get_idx(records, i);
        const char *name = json_object_get_string(json_object_object_get(record, "name"));
        if (!name || json_object_object_add(index, name, json_object_get(record)) != 0) {
            json_object_put(index);
            return NULL;
        }
    }
    return index;
}

json_object *job_run(const struct job *job)
{
    json_object *records =
        job->path ? json_object_from_file(job->path) : parse_made_up_text(job->made_up_records);
    json_object *index = index_by_name(records);
    json_object_put(records);
    if (!index)
        warnx("%s is not a readable JSON list of objects with a \"name\"", job->path ?: "the text");
    return index;
}
