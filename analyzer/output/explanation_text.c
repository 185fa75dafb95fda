/* What `explain` prints: a summary, the findings, and what the trace cannot tell. To fit the
 * screen, each piece is first printed to memory and its lines are counted. */
#include "output/explanation.h"

#include "base/short_name.h"
#include "base/text.h"
#include "output/resident_words.h"

enum {
    SCREEN_LINES = 60,
    NOTE_LINES_MAX = 12,
    COMMAND_COLUMNS = 70,
    BRIEF_SYMPTOMS_MAX = 8,
    LABEL_COLUMNS = 8
};

struct piece {
    struct terminal terminal;
    char *text;
    size_t size, lines;
};

static struct terminal *piece_open(struct piece *piece, const struct terminal *terminal)
{
    *piece = (struct piece){.terminal = *terminal};
    piece->terminal.out = must_exist(open_memstream(&piece->text, &piece->size));
    return &piece->terminal;
}

static void piece_close(struct piece *piece)
{
    fclose(piece->terminal.out);
    for (size_t i = 0; i < piece->size; i++)
        piece->lines += piece->text[i] == '\n';
}

/* Prints its first lines, and frees it. */
static void piece_print(struct piece *piece, struct terminal *terminal, size_t lines)
{
    for (const char *at = piece->text; *at && lines; lines -= *at++ == '\n')
        fputc(*at, terminal->out);
    free(piece->text);
}

static void print_summary(struct terminal *terminal, const struct explanation_view *view)
{
    CLEANUP(summary_words_free)
    struct summary_words words = describe_summary(view, COMMAND_COLUMNS);
    if (!words.process)
        return;
    terminal_line(terminal, STYLE_STRONG, "%s", words.title);
    if (words.live_at_end)
        terminal_line(terminal, STYLE_STRONG, "%s.", words.live_at_end);
    ARRAY_EACH (holder, &words.last_holders)
        terminal_line(terminal, STYLE_PLAIN, "  %s", *holder);
    terminal_line(terminal, STYLE_PLAIN, "%s.", words.peaks);
    if (words.rss)
        terminal_line(terminal, STYLE_PLAIN, "%s.", words.rss);
}

static void begin_detail(struct terminal *terminal, const char *label)
{
    AUTO_FREE char *padded = format_string("  %-*s", LABEL_COLUMNS - 2, label);
    terminal_begin_line(terminal);
    terminal_put(terminal, STYLE_FAINT, padded);
}

/* Frees the text. A null one prints nothing. */
static void print_detail(struct terminal *terminal, const char *label, char *text)
{
    if (text) {
        begin_detail(terminal, label);
        terminal_put_fitted(terminal, STYLE_PLAIN, text, LABEL_COLUMNS);
        fputc('\n', terminal->out);
    }
    free(text);
}

/* Lines break only between the parts. */
static void print_path(struct terminal *terminal, const word_list *parts)
{
    const char *label = "path";
    char *line = NULL;
    ARRAY_EACH (part, parts) {
        if (line &&
            LABEL_COLUMNS + text_width(line) + 1 + text_width(*part) > terminal_width(terminal)) {
            print_detail(terminal, label, line);
            label = "";
            line = NULL;
        }
        AUTO_FREE char *before = line;
        line = format_string("%s%s%s",
                             before
                                 ?: *label ? ""
                                           : " ",
                             before || !*label ? " " : "", *part);
    }
    print_detail(terminal, label, line);
}

static void print_symptom(struct terminal *terminal, const struct explanation_view *view,
                          const struct symptom *symptom)
{
    const struct run *run = &view->explanation->run;
    AUTO_FREE char *where = describe_symptom_process(view, symptom);
    AUTO_FREE char *in_process = where ? format_string(" in %s", where) : NULL;
    AUTO_FREE char *short_where = text_for_terminal(in_process ?: "", COMMAND_COLUMNS / 2);
    AUTO_FREE char *title = format_string("%s, %s%s%s: ", symptom_names[symptom->kind],
                                          symptom_is_sampled(symptom) ? "about " : "",
                                          human_bytes(symptom->bytes).text, short_where);
    AUTO_FREE char *sentence = describe_symptom(run, symptom);
    fputc('\n', terminal->out);
    terminal->keeps_names = true;
    terminal_line(terminal, symptom->kind == SYMPTOM_HOLDER ? STYLE_STRONG : STYLE_WARNING, "%s%s.",
                  title, sentence);
    terminal->keeps_names = false;

    print_detail(terminal, "type", symptom->type ? short_type_name(symptom->type) : NULL);
    CLEANUP(word_list_free) word_list path = describe_symptom_path(run, symptom);
    print_path(terminal, &path);
    print_detail(terminal, "line", describe_symptom_line(run, symptom));
    if (symptom->kind == SYMPTOM_FRAGMENTATION)
        ARRAY_EACH (remedy, &symptom->checkpoint->resident.remedies)
            print_detail(terminal, "try", describe_remedy(run, remedy));
    /* A command is never shortened or broken, so that it can be pasted. */
    AUTO_FREE char *command = describe_next_command(view, symptom);
    begin_detail(terminal, "more");
    terminal_put(terminal, STYLE_CHART, command);
    fputc('\n', terminal->out);
}

static void print_briefly(struct terminal *terminal, const struct run *run,
                          const struct symptom *symptom)
{
    AUTO_FREE char *site = describe_site(run, symptom->stack);
    AUTO_FREE char *line = format_string("%s, %s%s: %s", symptom_names[symptom->kind],
                                         symptom_is_sampled(symptom) ? "about " : "",
                                         human_bytes(symptom->bytes).text, site);
    AUTO_FREE char *fitted = fit_names(line, terminal_width(terminal));
    AUTO_FREE char *cut = text_for_terminal(fitted, terminal_width(terminal));
    terminal_line(terminal, STYLE_PLAIN, "%s", cut);
}

/* Chooses the findings to print in full: first the largest of each kind, so that many small leaks
 * hide no spike, and then the others by size. Returns how many lines are left. */
static size_t choose(struct piece *pieces, const struct terminal *terminal,
                     const struct explanation_view *view, size_t count, size_t lines)
{
    const struct symptom *symptoms = view->explanation->symptoms.items;
    unsigned kinds = 0;
    for (int is_first_round = 1; is_first_round >= 0; is_first_round--) {
        for (size_t i = 0; i < count; i++) {
            if (pieces[i].text || (is_first_round && kinds >> symptoms[i].kind & 1))
                continue;
            kinds |= 1U << symptoms[i].kind;
            print_symptom(piece_open(&pieces[i], terminal), view, &symptoms[i]);
            piece_close(&pieces[i]);
            if (pieces[i].lines <= lines) {
                lines -= pieces[i].lines;
                continue;
            }
            free(pieces[i].text);
            pieces[i].text = NULL;
            if (!is_first_round)
                break;
        }
    }
    return lines;
}

static void print_symptoms(struct terminal *terminal, const struct explanation_view *view,
                           size_t lines)
{
    enum {
        REST_LINES = 4 /* a blank one, two findings, and the count of the others */
    };
    const struct explanation *explanation = view->explanation;
    size_t all = explanation->symptoms.count, count = shown_of(all, view->top), shown = 0;
    AUTO_FREE struct piece *pieces = allocate(count, sizeof *pieces);
    lines = choose(pieces, terminal, view, count, lines - REST_LINES) + REST_LINES;
    for (size_t i = 0; i < count; i++)
        if (pieces[i].text && ++shown)
            piece_print(&pieces[i], terminal, SIZE_MAX);
    if (shown == all)
        return;
    fputc('\n', terminal->out);
    for (size_t i = 0, left = MIN(lines - 2, BRIEF_SYMPTOMS_MAX); i < count && left; i++) {
        if (!pieces[i].text) {
            print_briefly(terminal, &explanation->run, &explanation->symptoms.items[i]);
            left--;
            shown++;
        }
    }
    if (shown < all)
        terminal_line(terminal, STYLE_FAINT, "and %s; --top 0 shows all in full",
                      human_many(all - shown, "smaller finding").text);
    else
        terminal_line(terminal, STYLE_FAINT, "--top 0 shows these in full");
}

void explanation_text(struct terminal *terminal, const struct explanation_view *view)
{
    struct piece summary, notes;
    print_summary(piece_open(&summary, terminal), view);
    piece_close(&summary);
    CLEANUP(word_list_free) word_list limits = describe_limits(view);
    piece_open(&notes, terminal);
    ARRAY_EACH (limit, &limits) {
        fputs(limit == limits.items ? "\n" : "", notes.terminal.out);
        terminal_line(&notes.terminal, STYLE_WARNING, "Note: %s.", *limit);
    }
    piece_close(&notes);

    size_t note_lines = view->top ? MIN(notes.lines, NOTE_LINES_MAX) : notes.lines;
    size_t lines = view->top ? SCREEN_LINES - summary.lines - note_lines : SIZE_MAX / 2;
    piece_print(&summary, terminal, SIZE_MAX);
    if (view->explanation->symptoms.count) {
        print_symptoms(terminal, view, lines);
    } else if (run_main_process(&view->explanation->run, view->process)) {
        fputc('\n', terminal->out);
        terminal_line(terminal, STYLE_GOOD, "%s.", describe_no_symptoms(&limits));
    }
    piece_print(&notes, terminal, note_lines);
}
