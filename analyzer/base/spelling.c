#include "base/spelling.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

enum {
    LETTERS_MAX = 128
};

static size_t count_edits(const char *a, const char *b)
{
    size_t a_size = strnlen(a, LETTERS_MAX), b_size = strnlen(b, LETTERS_MAX), row[LETTERS_MAX + 1];
    for (size_t j = 0; j <= b_size; j++)
        row[j] = j;
    for (size_t i = 0; i < a_size; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 0; j < b_size; j++) {
            size_t replaced =
                diagonal + (tolower((unsigned char)a[i]) != tolower((unsigned char)b[j]));
            diagonal = row[j + 1];
            row[j + 1] = MIN(replaced, MIN(row[j], diagonal) + 1);
        }
    }
    return row[b_size];
}

void spelling_offer(struct spelling *spelling, const char *name)
{
    /* A name that contains the word, as a path contains a phase's name, counts as a near miss. */
    size_t distance = count_edits(spelling->word, name);
    distance = strcasestr(name, spelling->word) ? MIN(distance, 2) : distance;
    if (!spelling->nearest || distance < spelling->distance)
        *spelling = (struct spelling){spelling->word, name, distance};
}

struct hint spelling_hint(const struct spelling *spelling, const char *prefix)
{
    struct hint hint = {""};
    if (!spelling->nearest || strcmp(spelling->nearest, spelling->word) == 0)
        return hint;
    /* Two swapped letters are two edits, and a long word may have more typos. */
    size_t length = strnlen(spelling->word, LETTERS_MAX);
    if (spelling->distance < length && spelling->distance <= MAX(2, length / 3))
        snprintf(hint.text, sizeof hint.text, "; did you mean \"%s%.*s\"?", prefix, LETTERS_MAX,
                 spelling->nearest);
    return hint;
}

struct hint spelling_hint_among(const char *word, const char *const *names, size_t count)
{
    struct spelling spelling = {.word = word};
    for (size_t i = 0; i < count; i++)
        spelling_offer(&spelling, names[i]);
    return spelling_hint(&spelling, "");
}
