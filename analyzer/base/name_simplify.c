#include "base/name_simplify.h"

#include <assert.h>
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "base/text.h"

/* A template's last argument is left out if it is one of these. */
static const struct default_argument {
    const char *path;
    bool of_first;     /* only if its own argument is the template's first */
    const char *owner; /* only in this template, if not null */
} default_arguments[] = {
    {"std::allocator", false, NULL},
    {"std::char_traits", true, NULL},
    {"std::less", true, NULL},
    {"std::hash", true, NULL},
    {"std::equal_to", true, NULL},
    {"std::default_delete", true, NULL},
    {"std::regex_traits", true, NULL},
    {"std::deque", true, "stack"},
    {"std::deque", true, "queue"},
    {"std::vector", true, "priority_queue"},
    {"__gnu_cxx::_S_atomic", false, NULL},
    {"Global", false, NULL},
    {"RandomState", false, NULL},
};

/* Templates whose arguments have no defaults, whatever they look like. */
static const char *const plain_templates[] = {"pair", "tuple", "variant", "__compressed_pair"};

static const struct {
    const char *template, *argument, *alias;
} aliases[] = {
    {"basic_string", "char", "string"},
    {"basic_string", "wchar_t", "wstring"},
    {"basic_string", "char8_t", "u8string"},
    {"basic_string", "char16_t", "u16string"},
    {"basic_string", "char32_t", "u32string"},
    {"basic_string_view", "char", "string_view"},
    {"basic_string_view", "wchar_t", "wstring_view"},
    {"basic_istream", "char", "istream"},
    {"basic_ostream", "char", "ostream"},
    {"basic_iostream", "char", "iostream"},
    {"basic_streambuf", "char", "streambuf"},
    {"basic_stringbuf", "char", "stringbuf"},
    {"basic_stringstream", "char", "stringstream"},
    {"basic_istringstream", "char", "istringstream"},
    {"basic_ostringstream", "char", "ostringstream"},
    {"basic_filebuf", "char", "filebuf"},
    {"basic_fstream", "char", "fstream"},
    {"basic_ifstream", "char", "ifstream"},
    {"basic_ofstream", "char", "ofstream"},
    {"basic_regex", "char", "regex"},
};

static const char *const inline_namespaces[] = {"__cxx11", "__1",       "__2", "__ndk1",
                                                "__fs",    "__cxx1998", "_V2"};

/* gcc's debug info has its own order of words. */
static const struct {
    const char *gcc, *usual;
} integer_names[] = {
    {"long long unsigned int", "unsigned long long"}, {"long long int", "long long"},
    {"long unsigned int", "unsigned long"},           {"long int", "long"},
    {"short unsigned int", "unsigned short"},         {"short int", "short"},
};

/* Modules of Rust's `core` and `alloc`. C++ programs have namespaces called `core` too. */
static const char *const rust_modules[] = {
    "alloc",   "any",     "array",  "borrow", "boxed",  "cell", "clone",   "cmp",    "collections",
    "convert", "default", "ffi",    "fmt",    "future", "hash", "iter",    "marker", "mem",
    "num",     "ops",     "option", "panic",  "pin",    "ptr",  "raw_vec", "rc",     "result",
    "slice",   "str",     "string", "sync",   "task",   "time", "vec"};

/* Many modules have a type of such a name, so it says little without its path. */
static const char *const rust_common_names[] = {"Error", "Inner", "Iter", "IntoIter", "Builder"};

static struct name_slice slice_of(const char *text)
{
    return (struct name_slice){text, strlen(text)};
}

static bool same_nodes(const struct name_node *a, const struct name_node *b);

static bool same_node(const struct name_node *a, const struct name_node *b)
{
    return a->kind == b->kind &&
           (a->kind == NAME_PATH || (a->text.length == b->text.length &&
                                     !memcmp(a->text.start, b->text.start, a->text.length))) &&
           same_nodes(a->first, b->first) && same_nodes(a->arguments, b->arguments);
}

static bool same_nodes(const struct name_node *a, const struct name_node *b)
{
    for (; a && b && same_node(a, b); a = a->next)
        b = b->next;
    return !a && !b;
}

static bool is_default(const struct name_node *template, const struct name_node *argument)
{
    const struct name_node *term = argument->first;
    if (term && term->kind == NAME_LIST && term->first)
        return name_path_is(term->first->first, "__gnu_cxx::_Lock_policy") &&
               name_path_is(term->next, "2");
    /* Rust's lazy values default to a plain function that makes them. */
    if (term && (name_is(template, "LazyLock") || name_is(template, "LazyCell")))
        return starts_with(term->source.start, "fn() -> ");
    for (size_t i = 0; term && !term->next && i < COUNT_OF(default_arguments); i++) {
        const struct default_argument *row = &default_arguments[i];
        if (!name_path_is(term, row->path) || (row->owner && !name_is(template, row->owner)))
            continue;
        /* The program may have a type called Global of its own. */
        if (!term->first->next)
            return term->source.start != term->first->source.start;
        const struct name_node *own = name_last(term)->arguments;
        return !row->of_first ||
               (own && own->first && same_node(own->first, template->arguments->first));
    }
    return false;
}

static void drop_defaults(struct name_node *segment)
{
    struct name_node *last_kept = segment->arguments->first;
    if (!last_kept || name_is_among(segment, plain_templates, COUNT_OF(plain_templates)))
        return;
    for (struct name_node *argument = last_kept->next; argument; argument = argument->next)
        if (!is_default(segment, argument))
            last_kept = argument;
    last_kept->next = NULL;
}

static void use_alias(struct name_node *segment)
{
    const struct name_node *only = segment->arguments ? segment->arguments->first : NULL;
    if (!only || only->next || !only->first || only->first->next)
        return;
    for (size_t i = 0; i < COUNT_OF(aliases); i++) {
        if (name_is(segment, aliases[i].template) &&
            name_path_is(only->first, aliases[i].argument)) {
            segment->text = slice_of(aliases[i].alias);
            segment->arguments = NULL;
        }
    }
}

/* alloc::vec::Vec is Vec. C++'s std has no name that starts with a capital. */
static void drop_rust_modules(struct name_node *path)
{
    struct name_node *crate = path->first, *type = crate ? crate->next : NULL;
    if (!name_is(crate, "std") && !((name_is(crate, "core") || name_is(crate, "alloc")) &&
                                    name_is_among(type, rust_modules, COUNT_OF(rust_modules))))
        return;
    while (type && type->text.length && islower((unsigned char)*type->text.start) &&
           !type->arguments && !type->parameters)
        type = type->next;
    if (type && type != crate->next && type->text.length &&
        isupper((unsigned char)*type->text.start) &&
        !name_is_among(type, rust_common_names, COUNT_OF(rust_common_names)))
        path->first = type;
}

static bool is_rust_hash(const struct name_node *segment)
{
    return !segment->next && segment->text.length == 17 && *segment->text.start == 'h' &&
           strspn(segment->text.start + 1, "0123456789abcdef") == 16;
}

static bool says_nothing(const struct name_node *path, const struct name_node *segment)
{
    if (segment != path->first && is_rust_hash(segment))
        return true;
    return segment->next &&
           (name_is(segment, "(anonymous namespace)") || name_is(segment, "{anonymous}") ||
            (name_is(path->first, "std") &&
             name_is_among(segment, inline_namespaces, COUNT_OF(inline_namespaces))));
}

/* Rust's <Vec<u8>>::push is Vec<u8>::push. */
static void unwrap_self(struct name_node *path)
{
    const struct name_node *self = path->first->self, *type = self ? self->first : NULL;
    if (!type || type->next || !path->first->next || path->first->arguments || !type->first ||
        type->first->next || type->first->kind != NAME_PATH)
        return;
    name_last(type->first)->next = path->first->next;
    path->first = type->first->first;
}

static void simplify_path(struct name_node *path)
{
    for (struct name_node **link = &path->first; *link;) {
        if (says_nothing(path, *link))
            *link = (*link)->next;
        else
            link = &(*link)->next;
    }
    assert(path->first); /* a lone segment is never dropped */
    if (name_is(path->first, "std"))
        for (struct name_node *segment = path->first; segment; segment = segment->next)
            use_alias(segment);
    drop_rust_modules(path);
    unwrap_self(path);
}

/* "$_2" */
static bool is_clang_lambda(const struct name_node *segment)
{
    return segment->text.length > 2 && name_starts_with(segment, "$_") &&
           2 + strspn(segment->text.start + 2, "0123456789") == segment->text.length;
}

static void simplify_segment(struct name_node *segment)
{
    segment->abi_tags.length = 0;
    if (segment->arguments)
        drop_defaults(segment);
    /* The function around a lambda or a local class is known well enough by its name. */
    if (segment->next) {
        segment->parameters = NULL;
        segment->qualifiers.length = 0;
    }
    if (name_is(segment, "{{closure}}"))
        segment->text = slice_of("{closure}");
    if (name_starts_with(segment, "<lambda(") || is_clang_lambda(segment))
        segment->text = slice_of("{lambda}");
    size_t digits = strspn(segment->text.start, "0123456789");
    if (digits && digits + strspn(segment->text.start + digits, "ulUL") == segment->text.length)
        segment->text.length = digits;
}

static void respell_integer(struct name_node *term)
{
    for (size_t i = 0; term->kind == NAME_PATH && i < COUNT_OF(integer_names); i++) {
        size_t length = strlen(integer_names[i].gcc);
        if (strncmp(term->source.start, integer_names[i].gcc, length) != 0)
            continue;
        struct name_node *last = term;
        while (last->next && last->next->source.start < term->source.start + length)
            last = last->next;
        if (last->kind != NAME_PATH || !name_is(last->first, "int"))
            continue;
        term->first = last->first;
        term->first->text = slice_of(integer_names[i].usual);
        term->next = last->next;
        return;
    }
}

/* Compilers differ in their spaces: "char *" and "char*", "void (int)" and "void(int)". */
static void respace_item(struct name_node *item, bool is_first)
{
    static const char *const rust_keywords[] = {"mut", "const", "dyn", "as", "for", "impl", "->"};
    item->closing_spaces = 0;
    if (item->first)
        item->first->spaces = !is_first;
    for (struct name_node *term = item->first; term && term->next; term = term->next) {
        struct name_node *next = term->next;
        bool is_declarator = name_is(next, "*") || name_is(next, "&") ||
                             (next->kind == NAME_LIST && !next->next && term->kind == NAME_PATH);
        if (is_declarator && !name_is_among(term, rust_keywords, COUNT_OF(rust_keywords)))
            next->spaces = 0;
    }
}

void name_simplify(struct name_node *node)
{
    if (!node)
        return;
    for (struct name_node *child = node->first; child; child = child->next) {
        if (node->kind == NAME_PHRASE)
            respell_integer(child);
        name_simplify(child);
        if (node->kind == NAME_LIST)
            respace_item(child, child == node->first);
    }
    name_simplify(node->self);
    name_simplify(node->arguments);
    name_simplify(node->parameters);
    if (node->kind == NAME_LIST)
        node->closing_spaces = 0;
    else if (node->kind == NAME_SEGMENT)
        simplify_segment(node);
    else if (node->kind == NAME_PATH)
        simplify_path(node);
}
