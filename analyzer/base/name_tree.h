/* Parses the names of C++ and Rust functions and types, as demanglers and debug info spell them,
 * and any text that has such names in it. Parsing never fails: a bracket that has no partner is a
 * symbol like any other. The tree points into the text, and has all of it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum name_node_kind {
    NAME_PHRASE,  /* the whole text, or an item of a list; it has paths, lists and symbols */
    NAME_PATH,    /* segments, with :: between them */
    NAME_SEGMENT, /* "vector<int>", "f(int) const", "operator<<", "{lambda(int)#1}", "<T as Tr>" */
    NAME_LIST,    /* phrases in brackets, with commas between them */
    NAME_SYMBOL,  /* anything else, such as * or -> */
};

struct name_slice {
    const char *start;
    size_t length;
};

struct name_node {
    enum name_node_kind kind;
    size_t spaces; /* before it */
    /* A symbol, a list's opening bracket, or a segment's own name. */
    struct name_slice text;
    struct name_slice source; /* all that it was parsed from */
    struct name_node *first, *next;
    size_t closing_spaces; /* before the bracket or the comma that ends a list or a phrase */

    /* The parts of a segment, each of which may be absent. */
    struct name_node *self;       /* the list that stands for its name: <T as Trait> or <impl T> */
    struct name_slice abi_tags;   /* "[abi:cxx11]" */
    struct name_node *arguments;  /* a list */
    struct name_node *parameters; /* a list */
    struct name_slice qualifiers; /* " const &" */
};

struct name_tree {
    struct name_node *root; /* a phrase; also the start of the memory for all nodes */
};

struct name_tree name_parse(const char *text);
void name_tree_free(struct name_tree *tree);

/* The path that names a function, without its return type. Null if the text is not a function's
 * name as C, C++ or Rust have them. */
struct name_node *name_function(const struct name_tree *tree);

/* The last child, or null. */
struct name_node *name_last(const struct name_node *node);

/* These take null for a node, and then say no. */
bool name_is(const struct name_node *node, const char *text);
bool name_is_among(const struct name_node *node, const char *const *texts, size_t count);
bool name_starts_with(const struct name_node *node, const char *prefix);

/* Whether a path's segments have exactly these names, as in "std::allocator". */
bool name_path_is(const struct name_node *path, const char *names);

/* Whether a segment is a lambda or a closure, which has no name of its own in the source. */
bool name_is_closure(const struct name_node *segment);
