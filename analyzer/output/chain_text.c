#include "output/chain_text.h"

#include "base/short_name.h"
#include "base/text.h"
#include "output/chain_rows.h"
#include "output/chain_words.h"
#include "output/stack_text.h"

enum {
    GAP = 2,
    BYTES_COLUMNS = 8,
    NAME_COLUMNS_MAX = 20, /* of an owner or a phase */
    SITE_COLUMNS_MAX = 44, /* where it cannot be as short as file:line */
    TREE_COLUMNS_MIN = 30,
    /* Below the first, an only child stays under its parent. Below the second, every row does. */
    LEVELS_INDENTED = 10,
    LEVELS_MAX = 20,
};

enum cell {
    CELL_OWNER,
    CELL_PHASE,
    CELL_PLACE, /* "a.c:12" */
    CELL_SITE,  /* "parse at a.c:12" */
    CELLS
};

struct line {
    const struct chain_row *row;
    char *guide, *guide_below; /* the tree's strokes before it, and before lines that continue it */
    char *text;
    char *cells[CELLS];
    word_list frames;
};

struct layout {
    ARRAY(struct line) lines;
    size_t tree_width, widths[CELLS]; /* 0 for a column that is left out */
};

/* The lines that a table would have for a stack. */
static word_list describe_stack(const struct run *run, uint32_t stack, size_t depth)
{
    struct table table = {0};
    word_list frames = {0};
    TABLE_ROW(&table, STYLE_PLAIN, NULL);
    table_stack(&table, run, stack, depth);
    ARRAY_EACH (row, &table.rows) {
        array_push(&frames, row->cells.items[0]);
        array_free(&row->cells);
    }
    array_free(&table.rows);
    return frames;
}

static void describe_origin(struct line *line, const struct run *run, size_t depth)
{
    const struct origin *origin = line->row->origin;
    const char *phase = origin->inherited ? "(inherited)" : origin->phase ?: "";
    const char *owner = strcmp(origin->owner, NO_OWNER) == 0 ? "" : origin->owner;
    line->cells[CELL_OWNER] = text_for_terminal(owner, NAME_COLUMNS_MAX);
    line->cells[CELL_PHASE] = text_for_terminal(phase, NAME_COLUMNS_MAX);

    AUTO_FREE char *place = describe_site_place(run, origin->stack);
    AUTO_FREE char *function = describe_site_function(run, origin->stack);
    bool has_line = strchr(place, ':');
    AUTO_FREE char *site =
        has_line ? format_string("%s at %s", function, place) : describe_site(run, origin->stack);
    AUTO_FREE char *fitted = fit_names(site, SITE_COLUMNS_MAX);
    line->cells[CELL_SITE] = text_for_terminal(fitted, 0);
    line->cells[CELL_PLACE] = text_for_terminal(has_line ? place : fitted, 0);
    if (depth != 1)
        line->frames = describe_stack(run, origin->stack, depth);
}

/* For each row: whether a later one is its sibling, and whether it has children. */
struct family {
    bool has_sibling_after, has_children;
};

static struct family *find_families(const chain_rows *rows)
{
    struct family *families = allocate(rows->count, sizeof *families);
    ARRAY(bool) seen = {0}; /* by depth: a row there, since the last one that was less deep */
    for (size_t i = rows->count; i--;) {
        const struct chain_row *row = &rows->items[i];
        if (row->role == ROW_NOTE)
            continue;
        families[i] =
            (struct family){*array_at(&seen, row->depth), *array_at(&seen, row->depth + 1)};
        seen.count = row->depth + 1;
        seen.items[row->depth] = true;
    }
    array_free(&seen);
    return families;
}

/* Where a row's children hang. */
struct level {
    char *strokes;
    size_t outer_length; /* of the strokes before the row itself */
    size_t indents;
    bool is_closed, has_had_child;
};

static struct level draw_guide(struct line *line, struct level *parent, struct family family)
{
    bool is_last = !family.has_sibling_after;
    bool is_only = is_last && !parent->has_had_child && parent->is_closed;
    bool stays = parent->indents >= (is_only ? LEVELS_INDENTED : LEVELS_MAX);
    size_t length = stays ? parent->outer_length : strlen(parent->strokes);
    parent->has_had_child = true;
    line->guide = format_string("%.*s%s ", (int)length, parent->strokes,
                                stays     ? "↓"
                                : is_last ? "└"
                                          : "├");
    return (struct level){
        format_string("%.*s%s ", (int)length, parent->strokes, is_last ? " " : "│"), length,
        parent->indents + !stays, .is_closed = is_last};
}

static void draw_guides(struct line *lines, const chain_rows *rows)
{
    AUTO_FREE struct family *families = find_families(rows);
    ARRAY(struct level) levels = {0};
    for (size_t i = 0; i < rows->count; i++) {
        const struct chain_row *row = &rows->items[i];
        struct line *line = &lines[i];
        if (row->role == ROW_NOTE) {
            line->guide = format_string("%s", line[-1].guide_below);
            line->guide_below = format_string("%s", line->guide);
            continue;
        }
        while (levels.count > row->depth)
            free(levels.items[--levels.count].strokes);
        struct level level = levels.count ? draw_guide(line, array_last(&levels), families[i])
                                          : (struct level){.strokes = format_string("%s", "")};
        line->guide = line->guide ?: format_string("%s", "");
        line->guide_below =
            format_string("%s%s ", level.strokes, families[i].has_children ? "│" : " ");
        array_push(&levels, level);
    }
    ARRAY_EACH (level, &levels)
        free(level->strokes);
    array_free(&levels);
}

static void make_lines(struct layout *layout, const struct run *run, const chain_rows *rows,
                       size_t depth)
{
    ARRAY_EACH (row, rows) {
        struct line line = {.row = row};
        AUTO_FREE char *text =
            format_string("%s%s%s", row->pointer, *row->pointer ? "  " : "", row->title);
        line.text = text_for_terminal(text, 0);
        if (row->origin)
            describe_origin(&line, run, depth);
        array_push(&layout->lines, line);
    }
    if (layout->lines.items)
        draw_guides(layout->lines.items, rows);
}

static const char *const headings[CELLS] = {"owner", "phase", "allocated at", "allocated by"};

/* The tree comes first: a site's function is given only if that leaves every type whole. */
static void measure(struct layout *layout, size_t room)
{
    size_t *widths = layout->widths;
    ARRAY_EACH (line, &layout->lines) {
        if (!line->row->origin)
            continue;
        raise_to(&layout->tree_width, text_width(line->guide) + text_width(line->text));
        for (enum cell cell = 0; cell < CELLS; cell++)
            if (*line->cells[cell])
                raise_to(&widths[cell], MAX(text_width(line->cells[cell]), strlen(headings[cell])));
    }
    size_t taken = GAP;
    for (enum cell cell = 0; cell < CELL_PLACE; cell++)
        taken += widths[cell] ? widths[cell] + GAP : 0;
    raise_to(&layout->tree_width, TREE_COLUMNS_MIN);
    bool has_room = layout->tree_width + taken + widths[CELL_SITE] <= room;
    widths[has_room ? CELL_PLACE : CELL_SITE] = 0;
    taken += MIN(widths[CELL_PLACE], SITE_COLUMNS_MAX) + widths[CELL_SITE];
    layout->tree_width = MIN(layout->tree_width, MAX(room - MIN(room, taken), TREE_COLUMNS_MIN));
}

static size_t tree_column(const struct terminal *terminal)
{
    return terminal->indent + GAP + BYTES_COLUMNS + GAP;
}

/* Returns the column at which the rest of the line starts. */
static size_t begin_line(struct terminal *terminal, const char *bytes, const char *guide)
{
    terminal_begin_line(terminal);
    fprintf(terminal->out, "%*s%*s", GAP + BYTES_COLUMNS, bytes, GAP, "");
    terminal_put(terminal, STYLE_FAINT, guide);
    return tree_column(terminal) + text_width(guide);
}

/* Ends a line that has got as far as `column` with the cells beside the tree. */
static void put_cells(struct terminal *terminal, const struct layout *layout, size_t column,
                      const char *const *cells)
{
    size_t start = tree_column(terminal) + layout->tree_width + GAP;
    for (enum cell cell = 0; cell < CELLS; cell++) {
        if (layout->widths[cell] && *cells[cell]) {
            fprintf(terminal->out, "%*s", (int)(start - column), "");
            terminal_put_fitted(terminal, STYLE_FAINT, cells[cell], start);
            column = start + text_width(cells[cell]);
        }
        start += layout->widths[cell] ? layout->widths[cell] + GAP : 0;
    }
    fputc('\n', terminal->out);
}

static void print_frames(struct terminal *terminal, const struct layout *layout,
                         const struct line *line)
{
    bool first_is_shown = terminal->depth && layout->widths[CELL_SITE];
    for (size_t i = first_is_shown; i < line->frames.count; i++) {
        const char *frame = line->frames.items[i];
        AUTO_FREE char *text =
            format_string("%s %s", i ? "from" : "in", frame + strspn(frame, " "));
        terminal_put_fitted(terminal, STYLE_FAINT, text,
                            begin_line(terminal, "", line->guide_below));
        fputc('\n', terminal->out);
    }
}

static void print_line(struct terminal *terminal, const struct layout *layout,
                       const struct line *line)
{
    static const enum style styles[] = {[ROW_ROOT] = STYLE_CHART,
                                        [ROW_CLOSING] = STYLE_WARNING,
                                        [ROW_SKIPPED] = STYLE_FAINT,
                                        [ROW_NOTE] = STYLE_FAINT};
    const struct chain_row *row = line->row;
    enum style style = row->ends.blocks ? STYLE_STRONG : styles[row->role];
    size_t column = begin_line(terminal, row->held.blocks ? human_bytes(row->held.bytes).text : "",
                               line->guide);
    size_t limit = tree_column(terminal) + layout->tree_width;
    AUTO_FREE char *fitted = fit_names(line->text, limit - MIN(limit, column));
    if (row->origin && column + text_width(fitted) <= limit) {
        terminal_put(terminal, style, fitted);
        column += text_width(fitted);
    } else {
        terminal_put_fitted(terminal, style, line->text, column);
        fputc('\n', terminal->out);
        if (!row->origin)
            return;
        column =
            begin_line(terminal, "",
                       text_width(line->guide_below) < layout->tree_width ? line->guide_below : "");
    }
    put_cells(terminal, layout, column, (const char *const *)line->cells);
    print_frames(terminal, layout, line);
}

static void free_layout(struct layout *layout)
{
    ARRAY_EACH (line, &layout->lines) {
        free(line->guide);
        free(line->guide_below);
        free(line->text);
        for (enum cell cell = 0; cell < CELLS; cell++)
            free(line->cells[cell]);
        word_list_free(&line->frames);
    }
    array_free(&layout->lines);
}

void print_chains(struct terminal *terminal, const struct run *run, const struct chains *chains)
{
    if (!chains->tree.count)
        return;
    CLEANUP(chain_rows_free) chain_rows rows = chain_rows_make(run, chains);
    CLEANUP(free_layout) struct layout layout = {0};
    make_lines(&layout, run, &rows, terminal->depth);
    measure(&layout, terminal_width(terminal) - tree_column(terminal));

    terminal_begin_line(terminal);
    fprintf(terminal->out, "%*s", GAP, "");
    terminal_put(terminal, STYLE_FAINT, "leads to");
    put_cells(terminal, &layout, tree_column(terminal) - GAP, headings);
    ARRAY_EACH (line, &layout.lines)
        print_line(terminal, &layout, line);
    AUTO_FREE char *left_out = describe_chains_left_out(chains);
    if (left_out)
        terminal_line(terminal, STYLE_FAINT, "  %s.", left_out);
}

/* In one line if that leaves the types whole, and else a line for each block. */
static void print_loop(struct terminal *terminal, const struct cycle *cycle)
{
    CLEANUP(word_list_free) word_list parts = describe_cycle_loop(cycle);
    AUTO_FREE char *line = format_string("   ");
    ARRAY_EACH (part, &parts) {
        AUTO_FREE char *before = line;
        line = format_string("%s %s", before, *part);
    }
    if (terminal->indent + text_width(line) <= terminal_width(terminal)) {
        terminal_line(terminal, STYLE_PLAIN, "%s", line);
        return;
    }
    ARRAY_EACH (part, &parts)
        terminal_line(terminal, STYLE_PLAIN, "    %s%s", part > parts.items ? "  " : "", *part);
}

void print_cycles(struct terminal *terminal, const struct run *run, const cycle_list *cycles,
                  size_t top)
{
    size_t shown = shown_of(cycles->count, top);
    for (size_t i = 0; i < shown; i++) {
        const struct cycle *cycle = &cycles->items[i];
        AUTO_FREE char *loss = describe_cycle_loss(cycle);
        AUTO_FREE char *site = describe_site(run, cycle->steps.items->origin.stack);
        terminal_line(terminal, STYLE_WARNING, "  %s, allocated by %s:", loss, site);
        print_loop(terminal, cycle);
    }
    terminal_more(terminal, cycles->count - shown, "more cycle shape");
}
