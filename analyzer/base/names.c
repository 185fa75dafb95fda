#include "base/names.h"

#include "base/text.h"
#include "format/hash.h"

uint32_t names_intern(struct names *names, const void *bytes, size_t size)
{
    char *text = text_from_bytes(bytes, size);
    for (uint64_t key = hash_text(0, text);; key++) {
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

const char *names_from(struct names *names, const void *bytes, size_t size)
{
    return names_text(names, names_intern(names, bytes, size));
}

const char *names_keep(struct names *names, const char *text)
{
    return names_from(names, text, strlen(text));
}

const char *names_vformat(struct names *names, const char *format, va_list arguments)
{
    AUTO_FREE char *text = vformat_string(format, arguments);
    return names_keep(names, text);
}

const char *names_format(struct names *names, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *text = names_vformat(names, format, arguments);
    va_end(arguments);
    return text;
}

void names_free(struct names *names)
{
    word_list_free(&names->texts);
    map_free(&names->by_hash);
}
