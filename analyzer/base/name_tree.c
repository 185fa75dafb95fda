#include "base/name_tree.h"

#include <ctype.h>

#include "base/array.h"
#include "base/text.h"

/* Brackets that nest deeper than this are symbols, which bounds every recursion over a tree. */
#define MOST_NESTING 100
/* Spares a search to the end of the text at each "operator". */
#define LONGEST_CONVERSION 4096

struct token {
    struct name_slice text;
    size_t spaces;
    size_t partner; /* for an opening bracket, the index of the closing one; else 0 */
    bool is_word;
};

struct parser {
    ARRAY(struct token) tokens; /* the last is empty */
    size_t at;
    struct name_node *unused;
};

static bool is_word_byte(char byte)
{
    return isalnum((unsigned char)byte) || byte == '_' || byte == '$' || (byte & 0x80);
}

/* The length of text up to the bracket that closes its first, or 0. */
static size_t bracketed_length(const char *text, char closing)
{
    size_t depth = 0;
    for (const char *at = text; *at && depth <= MOST_NESTING; at++) {
        depth += *at == *text;
        if (*at == closing && !--depth)
            return at + 1 - text;
    }
    return 0;
}

/* The name of a conversion or a literal operator goes on until its ABI tags or parameters. */
static size_t conversion_length(const char *text)
{
    size_t length = 0;
    for (int depth = 0; text[length] && depth >= 0 && length < LONGEST_CONVERSION; length++) {
        const char *at = text + length;
        /* These brackets are part of the type: "void (*)(int)", "(anonymous namespace)::T". */
        bool in_type = length && (at[-1] == ' ' || at[-1] == ':' ||
                                  (at[-1] == ')' && length > 1 && strchr("*&", at[-2])));
        if (!depth && ((*at == '(' && !in_type) || starts_with(at, "[abi:")))
            return length;
        depth += (*at == '<') - (*at == '>');
    }
    return 0;
}

/* The length of what follows the word "operator". */
static size_t operator_length(const char *text)
{
    static const char *const operators[] = {
        " new[]", " delete[]", " new []", " delete []", " new", " delete", " co_await", "<=>",
        "<<=",    ">>=",       "->*",     "()",         "[]",   "->",      "<<",        ">>",
        "<=",     ">=",        "==",      "!=",         "&&",   "||",      "++",        "--",
        "+=",     "-=",        "*=",      "/=",         "%=",   "&=",      "|=",        "^="};
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        size_t length = strlen(operators[i]);
        if (starts_with(text, operators[i]) &&
            !(is_word_byte(text[length - 1]) && is_word_byte(text[length])))
            return length;
    }
    if (*text && strchr("<>+-*/%&|^~!=,", *text))
        return 1;
    return *text == ' ' || *text == '"' ? conversion_length(text) : 0;
}

/* The length of the name that the text starts with, or 0. */
static size_t word_length(const char *text)
{
    static const struct {
        const char *start;
        char closing;
    } unnamed[] = {
        {"(anonymous ", ')'}, {"(lambda at ", ')'}, {"(unnamed ", ')'},
        {"<lambda(", '>'},    {"<unnamed", '>'},    {"{", '}'},
    };
    for (size_t i = 0; i < COUNT_OF(unnamed); i++)
        if (*text == *unnamed[i].start && starts_with(text, unnamed[i].start))
            return bracketed_length(text, unnamed[i].closing);
    if (text[0] == '\'' && text[1] && text[2] == '\'')
        return 3;
    size_t length = text[0] == '~' && is_word_byte(text[1]);
    while (is_word_byte(text[length]))
        length++;
    if (length && starts_with(text + length, "{{")) /* call_once{{vtable.shim}} */
        return length + bracketed_length(text + length, '}');
    bool is_operator = length == strlen("operator") && starts_with(text, "operator");
    return is_operator ? length + operator_length(text + length) : length;
}

static void read_tokens(struct parser *parser, const char *text)
{
    for (size_t length = 1; length; text += length) {
        size_t spaces = strspn(text, " "), word = word_length(text += spaces);
        length = word ?: starts_with(text, "::") || starts_with(text, "->") ? 2 : *text != '\0';
        array_push(&parser->tokens, {{text, length}, spaces, .is_word = word > 0});
    }
}

static char symbol_of(const struct token *token)
{
    return !token->is_word && token->text.length == 1 ? *token->text.start : '\0';
}

/* < and > are also comparisons, in a template's arguments and in decltype. */
static void pair_brackets(struct parser *parser)
{
    struct token *tokens = parser->tokens.items;
    size_t open[MOST_NESTING], depth = 0, too_deep = 0;
    for (size_t i = 0; i < parser->tokens.count; i++) {
        char symbol = symbol_of(&tokens[i]);
        bool compares = symbol == '<' && i && !tokens[i].spaces && symbol_of(&tokens[i - 1]) == ')';
        if (symbol && strchr("<([", symbol) && !compares) {
            if (depth < MOST_NESTING)
                open[depth++] = i;
            else
                too_deep++;
        } else if (symbol && strchr(">)]", symbol) && too_deep) {
            too_deep--;
        } else if (symbol && strchr(">)]", symbol)) {
            size_t inner = depth;
            while (symbol != '>' && inner && symbol_of(&tokens[open[inner - 1]]) == '<')
                inner--;
            char wanted = symbol == '>' ? '<' : symbol == ')' ? '(' : '[';
            if (inner && symbol_of(&tokens[open[inner - 1]]) == wanted)
                tokens[open[depth = inner - 1]].partner = i;
        }
    }
}

static bool slice_is(struct name_slice slice, const char *text)
{
    return slice.length == strlen(text) && !memcmp(slice.start, text, slice.length);
}

static const struct token *peek(const struct parser *parser, size_t ahead)
{
    return &parser->tokens.items[MIN(parser->at + ahead, parser->tokens.count - 1)];
}

static bool opens(const struct token *token, char bracket)
{
    return token->partner && symbol_of(token) == bracket;
}

/* From `start` to the end of the last token that was taken. */
static struct name_slice taken_since(const struct parser *parser, const char *start)
{
    const char *end = peek(parser, 0)->text.start - peek(parser, 0)->spaces;
    return (struct name_slice){start, end > start ? end - start : 0};
}

static struct name_node *begin_node(struct parser *parser, enum name_node_kind kind)
{
    const struct token *token = peek(parser, 0);
    *parser->unused = (struct name_node){kind, token->spaces, token->text, .source = token->text};
    return parser->unused++;
}

static struct name_node *end_node(const struct parser *parser, struct name_node *node)
{
    node->source = taken_since(parser, node->source.start);
    return node;
}

static struct name_node *parse_phrase(struct parser *parser, size_t end, bool is_item);

static struct name_node *parse_list(struct parser *parser)
{
    struct name_node *list = begin_node(parser, NAME_LIST), **link = &list->first;
    size_t end = peek(parser, 0)->partner;
    for (bool is_empty = end == parser->at + 1; !is_empty && parser->at < end;
         link = &(*link)->next) {
        parser->at++; /* the bracket, or a comma */
        *link = parse_phrase(parser, end, true);
    }
    list->closing_spaces = parser->tokens.items[end].spaces;
    parser->at = end + 1;
    return end_node(parser, list);
}

/* A lone & is a qualifier only where no declarator can follow. */
static bool at_qualifier(const struct parser *parser)
{
    const struct token *token = peek(parser, 0), *next = peek(parser, 1);
    return slice_is(token->text, "const") || slice_is(token->text, "volatile") ||
           (symbol_of(token) == '&' && !next->is_word);
}

static struct name_node *parse_segment(struct parser *parser)
{
    struct name_node *segment = begin_node(parser, NAME_SEGMENT);
    if (peek(parser, 0)->is_word) {
        parser->at++;
    } else {
        segment->text.length = 0;
        segment->self = parse_list(parser);
        segment->self->spaces = 0;
    }
    const char *start = peek(parser, 0)->text.start;
    while (opens(peek(parser, 0), '[') && !peek(parser, 0)->spaces &&
           slice_is(peek(parser, 1)->text, "abi"))
        parser->at = peek(parser, 0)->partner + 1;
    segment->abi_tags = taken_since(parser, start);

    /* Rust writes f::<T>, and a demangler "operator<< <T>". */
    bool has_colons = slice_is(peek(parser, 0)->text, "::") && !peek(parser, 0)->spaces &&
                      !peek(parser, 1)->spaces;
    const struct token *bracket = peek(parser, has_colons);
    if (opens(bracket, '<') && !(has_colons && slice_is(peek(parser, 2)->text, "impl")) &&
        (!bracket->spaces || name_starts_with(segment, "operator"))) {
        parser->at += has_colons;
        segment->arguments = parse_list(parser);
        if (has_colons)
            segment->arguments->text = (struct name_slice){bracket[-1].text.start, strlen("::<")};
    }
    if (opens(peek(parser, 0), '(') && !peek(parser, 0)->spaces) {
        segment->parameters = parse_list(parser);
        start = segment->parameters->source.start + segment->parameters->source.length;
        while (at_qualifier(parser))
            parser->at++;
        segment->qualifiers = taken_since(parser, start);
    }
    return end_node(parser, segment);
}

static bool starts_segment(const struct token *token)
{
    return token->is_word || opens(token, '<');
}

static struct name_node *parse_path(struct parser *parser)
{
    struct name_node *path = begin_node(parser, NAME_PATH);
    for (struct name_node **link = &path->first;; link = &(*link)->next) {
        *link = parse_segment(parser);
        (*link)->spaces = 0;
        const struct token *colons = peek(parser, 0), *next = peek(parser, 1);
        if (!slice_is(colons->text, "::") || colons->spaces || next->spaces ||
            !starts_segment(next))
            return end_node(parser, path);
        parser->at++;
    }
}

static struct name_node *parse_phrase(struct parser *parser, size_t end, bool is_item)
{
    struct name_node *phrase = begin_node(parser, NAME_PHRASE), **link = &phrase->first;
    phrase->spaces = phrase->text.length = 0;
    for (; parser->at < end; link = &(*link)->next) {
        const struct token *token = peek(parser, 0);
        if (is_item && symbol_of(token) == ',') {
            phrase->closing_spaces = token->spaces;
            break;
        }
        if (starts_segment(token)) {
            *link = parse_path(parser);
        } else if (token->partner) {
            *link = parse_list(parser);
        } else {
            *link = begin_node(parser, NAME_SYMBOL);
            parser->at++;
        }
    }
    return end_node(parser, phrase);
}

struct name_tree name_parse(const char *text)
{
    struct parser parser = {0};
    read_tokens(&parser, text);
    pair_brackets(&parser);
    /* No token begins more than two nodes, if a closing bracket is counted with its partner. */
    parser.unused = reallocate(NULL, 2 * parser.tokens.count, sizeof *parser.unused);
    struct name_tree tree = {parse_phrase(&parser, parser.tokens.count - 1, false)};
    tree.root->closing_spaces = array_last(&parser.tokens)->spaces;
    array_free(&parser.tokens);
    return tree;
}

void name_tree_free(struct name_tree *tree)
{
    free(tree->root);
}

/* A function that returns a pointer to a function or an array is inside its return type:
 * "void (*f<int>(int))(char)". */
static struct name_node *declared_function(const struct name_node *phrase)
{
    static const char *const keywords[] = {"decltype", "noexcept", "throw", "requires"};
    struct name_node *found = NULL;
    for (struct name_node *term = phrase->first; term; term = term->next) {
        if (found && name_is(term->first, "requires"))
            break;
        if (term->kind == NAME_PATH && name_last(term)->parameters &&
            !name_is_among(term->first, keywords, COUNT_OF(keywords)))
            found = term;
        else if (term->kind == NAME_SYMBOL && !name_is(term, "&"))
            found = NULL; /* no declaration goes on like that */
        else if (term->kind == NAME_LIST && term->first && term->next &&
                 term->next->kind == NAME_LIST)
            found = found ?: declared_function(term->first);
    }
    return found;
}

struct name_node *name_function(const struct name_tree *tree)
{
    struct name_node *first = tree->root->first;
    return first && first->kind == NAME_PATH && !first->next ? first
                                                             : declared_function(tree->root);
}

struct name_node *name_last(const struct name_node *node)
{
    struct name_node *last = node->first;
    while (last && last->next)
        last = last->next;
    return last;
}

bool name_is(const struct name_node *node, const char *text)
{
    return node && slice_is(node->text, text);
}

bool name_is_among(const struct name_node *node, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (name_is(node, texts[i]))
            return true;
    return false;
}

bool name_starts_with(const struct name_node *node, const char *prefix)
{
    return node && node->text.length >= strlen(prefix) && starts_with(node->text.start, prefix);
}

bool name_path_is(const struct name_node *path, const char *names)
{
    if (!path || path->kind != NAME_PATH)
        return false;
    for (const struct name_node *segment = path->first; segment; segment = segment->next) {
        size_t length = strcspn(names, ":");
        if (!length || length != segment->text.length ||
            memcmp(names, segment->text.start, length) != 0)
            return false;
        names += length + strspn(names + length, ":");
    }
    return !*names;
}

bool name_is_closure(const struct name_node *segment)
{
    static const char *const starts[] = {"{lambda",  "<lambda",   "(lambda", "$_",
                                         "{closure", "{{closure", "{async",  "{coroutine"};
    for (size_t i = 0; i < COUNT_OF(starts); i++)
        if (name_starts_with(segment, starts[i]))
            return true;
    return false;
}
