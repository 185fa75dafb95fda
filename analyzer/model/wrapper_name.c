#include "model/wrapper_name.h"

#include <ctype.h>

#include "base/array.h"
#include "base/text.h"

/* A wrapper's name is its library's name, one of these, and perhaps qualifiers. */
static const char *const allocators[] = {"malloc",       "calloc", "realloc", "zalloc",
                                         "reallocarray", "strdup", "strndup", "memalign",
                                         "memdup",       "palloc", "pcalloc", "pstrdup"};

/* What may be joined to the front of one, as in xmalloc. Not "p", which would make prealloc one. */
static const char *const prefixes[] = {"",   "x",  "z",   "e",    "s",    "k",   "v",  "g",
                                       "w",  "re", "ck",  "my",   "py",   "je",  "tc", "xm",
                                       "pe", "sh", "try", "ztry", "safe", "xml", "sds"};

static const char *const qualifiers[] = {
    "aligned",  "array", "atomic",   "base",   "checked", "debug",   "default", "die",
    "do",       "ex",    "extended", "fail",   "fast",    "flags",   "heap",    "impl",
    "internal", "mem",   "memory",   "nofail", "nothrow", "or",      "raw",     "safe",
    "tcache",   "try",   "usable",   "with",   "wrap",    "wrapper", "zero",    "zeroed"};

/* After one of these, an allocator's name is what the function is about, or how it does its work:
 * test_malloc, leak_with_malloc. */
static const char *const verbs_and_prepositions[] = {
    "after", "and",  "before", "bench", "by",   "call", "check", "emit",  "for", "from", "grow",
    "in",    "leak", "lose",   "of",    "test", "then", "use",   "using", "via", "with"};

/* What the program's own allocator has for its library to call. */
static const struct {
    const char *class_word, *method;
} allocator_methods[] = {
    {"allocator", "allocate"}, {"alloc", "allocate"},       {"allocator", "allocate_at_least"},
    {"allocator", "alloc"},    {"resource", "do_allocate"},
};

/* "PyMem_RawMalloc0" is py, mem, raw and malloc. */
static word_list split_words(struct name_slice name)
{
    word_list words = {0};
    for (const char *at = name.start, *end = at + name.length, *start; at < end;) {
        for (start = at; at < end && isupper((unsigned char)*at);)
            at++;
        if (at - start > 1 && at < end && islower((unsigned char)*at))
            at--;
        else
            while (at < end && islower((unsigned char)*at))
                at++;
        if (at == start) {
            at++;
            continue;
        }
        char *word = must_exist(strndup(start, at - start));
        for (char *letter = word; *letter; letter++)
            *letter = (char)tolower((unsigned char)*letter);
        array_push(&words, word);
    }
    return words;
}

static bool names_allocator(const char *word)
{
    for (size_t i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(word, prefixes[i]) &&
            is_among(word + strlen(prefixes[i]), allocators, COUNT_OF(allocators)))
            return true;
    return false;
}

static bool is_qualifier(const char *word)
{
    return strlen(word) <= 2 || is_among(word, qualifiers, COUNT_OF(qualifiers));
}

static bool are_wrapper_words(const word_list *words, bool has_scope)
{
    size_t end = words->count, qualified = 0;
    while (end && is_qualifier(words->items[end - 1]))
        end--;
    if (!end)
        return false;
    for (size_t i = 0; i + 1 < end; i++) {
        if (is_among(words->items[i], verbs_and_prepositions, COUNT_OF(verbs_and_prepositions)))
            return false;
        qualified += is_qualifier(words->items[i]);
    }
    /* l_alloc and mem_alloc allocate anything, but node_alloc and Node::alloc make a node. */
    const char *last = words->items[end - 1];
    bool has_prefix = qualified + 1 < end;
    if (strcmp(last, "alloc") == 0 || strcmp(last, "xalloc") == 0)
        return !has_prefix && !has_scope;
    /* A name that has a scope needs no prefix for its library: Builder::CreateMalloc is a verb. */
    return names_allocator(last) && !(has_prefix && has_scope);
}

static bool is_allocator_method(const struct name_node *class, const struct name_node *method)
{
    if (class->self && class->self->first) {
        const struct name_node *trait = name_last(class->self->first);
        return name_path_is(trait, "core::alloc::global::GlobalAlloc") ||
               name_path_is(trait, "core::alloc::Allocator");
    }
    CLEANUP(word_list_free) word_list words = split_words(class->text);
    for (size_t i = 0; words.count && i < COUNT_OF(allocator_methods); i++)
        if (strcmp(*array_last(&words), allocator_methods[i].class_word) == 0 &&
            name_is(method, allocator_methods[i].method))
            return true;
    return false;
}

bool is_wrapper_name(const struct name_node *function)
{
    static const char *const operators[] = {"operator new", "operator new[]", "operator new []"};
    const struct name_node *scope = NULL, *own = function->first;
    for (; own->next; own = own->next)
        scope = name_is(own, "(anonymous namespace)") ? scope : own;
    if (name_is_among(own, operators, COUNT_OF(operators)) ||
        (scope && is_allocator_method(scope, own)))
        return true;
    CLEANUP(word_list_free) word_list words = split_words(own->text);
    return are_wrapper_words(&words, scope);
}
