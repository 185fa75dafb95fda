/* What is known by name of the functions of libc and of C++'s runtime. */
#pragma once

enum known_effect {
    EFFECT_ALLOCATES = 1,
    EFFECT_ALLOCATES_ARRAY,
    EFFECT_ALLOCATES_INTO_FIRST, /* it stores the block where its first argument points */
    EFFECT_ALLOCATES_TEXT,       /* all that it leaves allocated is characters */
    EFFECT_FREES_FIRST,
    EFFECT_RETURNS_FIRST,
    EFFECT_NEVER_RETURNS,
};

struct known_function {
    const char *pattern; /* for fnmatch, against the mangled name */
    enum known_effect effect;
    /* For an allocation, the arguments whose product is its size. They count from 1; 0 is none. */
    unsigned size_argument, count_argument;
};

/* Null if nothing is known, or the symbol is null. */
const struct known_function *libc_function(const char *symbol);
