/* Reads the traces of the viewer's page, for `view` and `report --html`. */
#pragma once

#include "viewer/page.h"

/* It points into itself, so it cannot be copied. */
struct page_input {
    struct page_source source;
    struct run run, base_run;
    struct history history, base;
};

/* `wanted` has the paths and the user's choices. `extras` are those that the caller needs beside
 * the page's own. It gives up if a trace cannot be read. */
void page_input_load(struct page_input *input, struct page_source wanted, unsigned extras);
void page_input_free(struct page_input *input);

#define BASE_HELP "compare with this other trace, in the tab Changes\n"
