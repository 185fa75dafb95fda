#include "base/text.h"

#include <locale.h>
#include <pthread.h>
#include <stdio.h>
#include <wchar.h>

#include "base/array.h"

struct character {
    size_t size;
    int width; /* negative for what is not printable */
    bool valid;
};

/* Traces are UTF-8 whatever the user's locale is. */
static locale_t utf8;

static void make_utf8(void)
{
    utf8 = must_exist(newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL));
}

static struct character next_character(const char *bytes, size_t size)
{
    if (*bytes >= ' ' && *bytes < 0x7f)
        return (struct character){1, 1, true};

    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_utf8);
    locale_t previous = uselocale(utf8);
    wchar_t code;
    size_t length = mbrtowc(&code, bytes, size, &(mbstate_t){0});
    struct character character = {1, -1, false};
    if (length >= 1 && length <= size && code <= 0x10ffff)
        character = (struct character){length, text_reorders(code) ? -1 : wcwidth(code), true};
    uselocale(previous);
    return character;
}

static char *escape(const char *bytes, size_t size, bool controls)
{
    char *text = reallocate(NULL, size + 1, sizeof "\\xNN"), *end = text;
    while (size) {
        struct character character = next_character(bytes, size);
        if (character.valid && (character.width >= 0 || !controls))
            end = mempcpy(end, bytes, character.size);
        else
            for (size_t i = 0; i < character.size; i++)
                end += sprintf(end, "\\x%02x", (unsigned char)bytes[i]);
        bytes += character.size;
        size -= character.size;
    }
    *end = '\0';
    return reallocate(text, end - text + 1, 1);
}

char *text_from_bytes(const void *bytes, size_t size)
{
    return escape(bytes, size, false);
}

/* Passes over whole characters while they fit in `*columns`, which it reduces. */
static const char *skip_columns(const char *text, size_t *columns)
{
    for (const char *end = text + strlen(text); text < end;) {
        struct character character = next_character(text, end - text);
        size_t width = character.width < 0 ? 1 : character.width;
        if (width > *columns)
            break;
        *columns -= width;
        text += character.size;
    }
    return text;
}

size_t text_width(const char *text)
{
    size_t left = -1;
    skip_columns(text, &left);
    return (size_t)-1 - left;
}

char *text_for_terminal(const char *text, size_t columns)
{
    char *safe = escape(text, strlen(text), true);
    size_t width = text_width(safe);
    if (!columns || width <= columns)
        return safe;

    size_t tail_columns = (columns - 1) / 3, head_columns = columns - 1 - tail_columns;
    size_t before_tail = width - tail_columns;
    const char *head_end = skip_columns(safe, &head_columns);
    const char *tail = skip_columns(safe, &before_tail);
    if (before_tail) /* The cut fell inside a wide character. */
        tail += next_character(tail, strlen(tail)).size;
    char *cut = format_string("%.*s…%s", (int)(head_end - safe), safe, tail);
    free(safe);
    return cut;
}

char *text_trim(char *text)
{
    text += strspn(text, BLANKS);
    for (char *end = text + strlen(text); end > text && strchr(BLANKS, end[-1]);)
        *--end = '\0';
    return text;
}

bool is_among(const char *text, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (texts[i] && strcmp(texts[i], text) == 0)
            return true;
    return false;
}

char *text_in_hex(const void *bytes, size_t size)
{
    char *hex = allocate(size + 1, 2);
    for (size_t i = 0; i < size; i++)
        sprintf(hex + 2 * i, "%02x", ((const unsigned char *)bytes)[i]);
    return hex;
}

char *text_for_shell(const char *word)
{
    if (*word && *word != '#' &&
        !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                           "0123456789_-+.,/:@%#")])
        return format_string("%s", word);
    char *quoted = allocate(strlen(word) * strlen("'\\''") + sizeof "''", 1), *end = quoted;
    *end++ = '\'';
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    memcpy(end, "'", sizeof "'");
    return quoted;
}
