#include "base/names.h"

#include "base/text.h"
#include "format/hash.h"

uint32_t names_intern(struct names *names, const void *bytes, size_t size)
{
    char *text = text_from_bytes(bytes, size);
    for (uint64_t key = hash_bytes(0, text, strlen(text));; key++) {
        uint32_t *number = map_slot(&names->by_hash, key);
        if (!*number) {
            array_push(&names->texts, text);
            return *number = names->texts.count;
        }
        if (strcmp(names_text(names, *number), text) == 0) {
            free(text);
            return *number;
        }
    }
}

const char *names_keep(struct names *names, const char *text)
{
    return names_text(names, names_intern(names, text, strlen(text)));
}

void names_free(struct names *names)
{
    ARRAY_EACH (text, &names->texts)
        free(*text);
    array_free(&names->texts);
    map_free(&names->by_hash);
}
