#include "pages.h"

#include <heapsake.h>
#include <json.h>
#include <string.h>

#include "checked.h"

size_t snapshot_page_count(const struct snapshot *snapshot, enum section section)
{
    return (snapshot_section_size(snapshot, section) + PAGE_CHARACTERS - 1) / PAGE_CHARACTERS;
}

static void add_member(json_object *object, const char *key, json_object *value)
{
    if (json_object_object_add(object, key, checked(value)) != 0)
        errx(EXIT_FAILURE, "cannot add %s to the summary", key);
}

static json_object *summarize_section(const struct snapshot *snapshot, enum section section)
{
    json_object *object = checked(json_object_new_object());
    char *preview = snapshot_read(snapshot, section, 0, PREVIEW_CHARACTERS);
    add_member(object, "size", json_object_new_uint64(snapshot_section_size(snapshot, section)));
    add_member(object, "pages", json_object_new_uint64(snapshot_page_count(snapshot, section)));
    add_member(object, "preview", json_object_new_string(preview));
    free(preview);
    return object;
}

char *snapshot_summary(const struct snapshot *snapshot)
{
    heapsake_owner_push("pages");
    json_object *summary = checked(json_object_new_object());
    for (enum section section = 0; section < SECTION_COUNT; section++)
        add_member(summary, section_name(section), summarize_section(snapshot, section));
    const char *json = json_object_to_json_string_ext(summary, JSON_C_TO_STRING_NOSLASHESCAPE);
    char *text = checked(json ? strdup(json) : NULL);
    json_object_put(summary);
    heapsake_owner_pop();
    return text;
}

/* SECTION_COUNT for an unknown name. */
static enum section find_section(const char *name)
{
    enum section section = 0;
    while (section < SECTION_COUNT && strcmp(section_name(section), name) != 0)
        section++;
    return section;
}

static char *refuse(const char **error, const char *reason)
{
    *error = reason;
    return NULL;
}

char *snapshot_page(const struct snapshot *snapshot, const char *section, size_t number,
                    const char **error)
{
    if (!snapshot)
        return refuse(error, "no request has been prepared");
    enum section found = find_section(section);
    if (found == SECTION_COUNT)
        return refuse(error, "context section not found");
    if (number < 1 || number > snapshot_page_count(snapshot, found))
        return refuse(error, "context page not found");

    heapsake_owner_push("pages");
    char *page = snapshot_read(snapshot, found, (number - 1) * PAGE_CHARACTERS, PAGE_CHARACTERS);
    heapsake_owner_pop();
    return page;
}
