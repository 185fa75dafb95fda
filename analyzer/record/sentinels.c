/* Reads the sentinels that are given as options, in each of their forms. */
#include <iconv.h>
#include <openssl/crypto.h>
#include <stdio.h>

#include "base/text_file.h"
#include "format/spool.h"
#include "record/environment.h"

struct pattern {
    char bytes[SENTINEL_BYTES_MAX + sizeof BYTE_ORDER_MARK "\r\n"];
    size_t size; /* past SENTINEL_BYTES_MAX if it is too long */
};

static int from_text(struct pattern *pattern, const char *text, struct error *error)
{
    (void)error;
    pattern->size = strnlen(text, sizeof pattern->bytes);
    memcpy(pattern->bytes, text, pattern->size);
    return 0;
}

static int from_hex(struct pattern *pattern, const char *text, struct error *error)
{
    pattern->size = sizeof pattern->bytes;
    if (strlen(text) / 3 <= SENTINEL_BYTES_MAX &&
        !OPENSSL_hexstr2buf_ex((unsigned char *)pattern->bytes, sizeof pattern->bytes,
                               &pattern->size, text + (strncasecmp(text, "0x", 2) ? 0 : 2),
                               strchr(text, ':') ? ':' : ' '))
        return fail(
            error,
            "a sentinel in hex is up to %d pairs of digits, such as 00c0ffee, not \"%.100s\"",
            SENTINEL_BYTES_MAX, text);
    return 0;
}

/* Drops a byte-order mark and final newlines. If they were meant, the rest still matches. */
static int from_file(struct pattern *pattern, const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    pattern->size = file ? fread(pattern->bytes, 1, sizeof pattern->bytes, file) : 0;
    int result =
        !file || ferror(file) ? fail(error, "cannot read the sentinel in %s: %m", path) : 0;
    if (file)
        fclose(file);
    size_t mark = strlen(BYTE_ORDER_MARK);
    if (pattern->size == sizeof pattern->bytes)
        return result;
    if (pattern->size >= mark && memcmp(pattern->bytes, BYTE_ORDER_MARK, mark) == 0)
        memmove(pattern->bytes, pattern->bytes + mark, pattern->size -= mark);
    while (pattern->size &&
           (pattern->bytes[pattern->size - 1] == '\n' || pattern->bytes[pattern->size - 1] == '\r'))
        pattern->size--;
    return result;
}

static int from_utf16(struct pattern *pattern, const char *text, struct error *error)
{
    char *in = (char *)text, *out = pattern->bytes;
    size_t left = strlen(text), room = sizeof pattern->bytes;
    iconv_t converter = iconv_open("UTF-16LE", "UTF-8");
    if ((intptr_t)converter == -1)
        return fail(error, "cannot convert to UTF-16: %m");
    iconv(converter, &in, &left, &out, &room);
    iconv_close(converter);
    pattern->size = out - pattern->bytes;
    return left && pattern->size <= SENTINEL_BYTES_MAX
               ? fail(error, "the sentinel \"%.100s\" is not valid UTF-8", text)
               : 0;
}

static const struct form {
    const char *syntax;
    int (*readers[2])(struct pattern *, const char *, struct error *);
} forms[] = {
    [SENTINEL_TEXT] = {"NAME=TEXT, such as token=SECRET:", {from_text}},
    [SENTINEL_HEX] = {"NAME=HEX, such as key=00c0ffee", {from_hex}},
    [SENTINEL_FILE] = {"NAME=FILE", {from_file}},
    [SENTINEL_UTF16] = {"NAME=TEXT, such as token=SECRET:", {from_text, from_utf16}},
};

/* Every byte is escaped, or the program's environment and each copy of it would be a hit. */
static void put_escaped(FILE *out, const char *bytes, size_t size, char end)
{
    for (size_t i = 0; i < size; i++)
        fprintf(out, "%%%02x", (unsigned char)bytes[i]);
    fputc(end, out);
}

static int put_sentinel(FILE *out, const struct sentinel_option *option, size_t *count,
                        struct error *error)
{
    const struct form *form = &forms[option->form];
    const char *equals = strchr(option->text, '=');
    if (!equals || equals == option->text || !equals[1])
        return fail(error, "a sentinel is %s, not \"%s\"", form->syntax, option->text);
    int name_size = (int)(equals - option->text);
    for (size_t i = 0; i < COUNT_OF(form->readers) && form->readers[i]; i++) {
        struct pattern pattern;
        if (form->readers[i](&pattern, equals + 1, error) < 0)
            return -1;
        if (name_size > NAME_BYTES_MAX || pattern.size > SENTINEL_BYTES_MAX)
            return fail(error, "a sentinel's name can have %d bytes, and its text %d",
                        NAME_BYTES_MAX, SENTINEL_BYTES_MAX);
        if (!pattern.size)
            return fail(error, "the sentinel %.*s is empty", name_size, option->text);
        if (!*pattern.bytes && !memcmp(pattern.bytes, pattern.bytes + 1, pattern.size - 1))
            return fail(error, "the sentinel %.*s has no byte but zeros, which are everywhere",
                        name_size, option->text);
        if (++*count > SENTINELS_MAX)
            return fail(error, "a process can have %d sentinels", SENTINELS_MAX);
        put_escaped(out, option->text, name_size, '=');
        put_escaped(out, pattern.bytes, pattern.size, ',');
    }
    return 0;
}

char *sentinels_variable(const struct record_options *options, struct error *error)
{
    /* The kernel's limit on one string of the environment. */
    enum {
        VARIABLE_BYTES_MAX = 128 << 10
    };
    char *variable;
    size_t size, count = 0;
    int result = 0;
    FILE *out = must_exist(open_memstream(&variable, &size));
    fputs(VARIABLE_SENTINELS "=", out);
    ARRAY_EACH (option, &options->sentinels)
        result = result ?: put_sentinel(out, option, &count, error);
    fclose(out);
    if (result == 0 && size >= VARIABLE_BYTES_MAX)
        result = fail(error, "the sentinels that are given as options can have 42 KiB in all");
    if (result < 0)
        free(variable);
    return result < 0 ? NULL : variable;
}
