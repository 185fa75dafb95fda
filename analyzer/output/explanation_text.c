/* What `explain` prints: a summary, the findings, and what the trace cannot tell. To fit the
 * screen, each piece is first printed to memory and its lines are counted. */
#include "output/explanation.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/user_frame.h"
#include "output/live_at_end.h"
#include "output/resident_words.h"

enum {
    SCREEN_LINES = 60,
    NOTE_LINES_MAX = 12,
    COMMAND_COLUMNS = 70,
    BRIEF_SYMPTOMS_MAX = 8,
    PARTS_IN_SUMMARY = 4,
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

/* The last one of a process that was cut short; the one that shows fragmentation; or else the one
 * with the largest RSS while the program ran. What it has freed as it ends does not count. */
static const struct checkpoint *choose_for_rss(const struct explanation *explanation,
                                               const struct process *process)
{
    const struct checkpoint *last = process_last_checkpoint(process);
    if (last && last->resident.total_bytes && process_was_cut_short(process))
        return last;
    ARRAY_EACH (symptom, &explanation->symptoms)
        if (symptom->process == process && symptom->kind == SYMPTOM_FRAGMENTATION)
            return symptom->checkpoint;
    const struct checkpoint *largest = NULL;
    ARRAY_EACH (checkpoint, &process->checkpoints) {
        uint64_t bytes = checkpoint->resident.total_bytes;
        uint64_t counted = checkpoint_is_final(checkpoint)
                               ? bytes - MIN(bytes, resident_free_bytes(&checkpoint->resident))
                               : bytes;
        if (counted > (largest ? largest->resident.total_bytes : 0))
            largest = checkpoint;
    }
    return largest;
}

/* Its largest parts. */
static void print_resident_parts(struct terminal *terminal, const struct process *process,
                                 const struct checkpoint *largest)
{
    struct resident left = largest->resident;
    AUTO_FREE char *list = NULL;
    for (int i = 0; i < PARTS_IN_SUMMARY; i++) {
        enum resident_part most = 0;
        for (enum resident_part part = 0; part < RESIDENT_PARTS; part++)
            most = left.parts[part] > left.parts[most] ? part : most;
        if (list && left.parts[most] < left.total_bytes / 50)
            break;
        AUTO_FREE char *before = list;
        list = format_string("%s%s%s %s", before ?: "", before ? ", " : "",
                             human_bytes(left.parts[most]).text, part_words[most].brief);
        left.parts[most] = 0;
    }
    terminal_line(terminal, STYLE_PLAIN, "At %s%s its RSS was %s: %s.",
                  human_time(process_time(process, largest->stamp)).text,
                  checkpoint_is_final(largest) ? ", as it ended," : "",
                  human_bytes(left.total_bytes).text, list);
}

static void print_last_holders(struct terminal *terminal, const struct explanation *explanation,
                               const struct process *process)
{
    AUTO_FREE char *live = describe_live_at_end(process);
    terminal_line(terminal, STYLE_STRONG, "%s.", live);
    ARRAY_EACH (holder, &explanation->last_holders) {
        if (holder->process == process && !process->no_stacks) {
            AUTO_FREE char *text = describe_last_holder(&explanation->run, holder);
            terminal_line(terminal, STYLE_PLAIN, "  %s", text);
        }
    }
}

static void print_summary(struct terminal *terminal, const struct explanation_view *view)
{
    const struct run *run = &view->explanation->run;
    const struct process *process = run_main_process(run, view->process);
    if (!process)
        return;
    AUTO_FREE char *whole = describe_command(process), *ending = describe_ending(process);
    AUTO_FREE char *command = text_for_terminal(whole, COMMAND_COLUMNS);
    AUTO_FREE char *others =
        format_string(", one of %s", human_many(run->processes.count, "process image").text);
    terminal_line(terminal, STYLE_STRONG, "%s  (pid %u%s, %s)", command, process->facts.pid,
                  run->processes.count > 1 ? others : "", ending);
    if (process_was_cut_short(process))
        print_last_holders(terminal, view->explanation, process);
    const char *floor = process->last_reading == READ_BY_NO_ONE ? "at least " : "";
    uint64_t rss = process->totals.peak_rss_bytes;
    AUTO_FREE char *pauses = format_string(
        ", of which %s took %s", human_many(process->checkpoints.count, "checkpoint").text,
        human_time(process_paused_ns(process)).text);
    terminal_line(
        terminal, STYLE_PLAIN, "It ran for %s%s%s. Its heap peaked at %s, and its RSS at %s%s.",
        floor, human_time(process_time(process, process->last_stamp)).text,
        process->checkpoints.count ? pauses : "", human_bytes(process->totals.peak_bytes).text,
        rss ? human_bytes(rss).text : "an unknown size", rss && *floor ? " or more" : "");
    const struct checkpoint *checkpoint = choose_for_rss(view->explanation, process);
    if (checkpoint)
        print_resident_parts(terminal, process, checkpoint);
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

/* The user's line and its caller, which tells more where the first is a wrapper. */
static char *describe_line(const struct run *run, uint32_t stack)
{
    struct user_frame user = user_frame(&run->stacks, stack);
    struct source_frame frame;
    struct stack_cursor next = user.cursor;
    if (!stack_next(&next, &frame))
        return NULL;
    AUTO_FREE char *site = describe_frame(&frame);
    for (struct stack_cursor at = next; stack_next(&next, &frame); at = next) {
        if (role_at(at) == ROLE_STARTUP)
            break;
        if (role_at(at) < user.role || !frame.location.function)
            continue;
        AUTO_FREE char *caller = describe_frame(&frame);
        return format_string("%s, from %s", site, caller);
    }
    return format_string("%s", site);
}

static void print_symptom(struct terminal *terminal, const struct explanation_view *view,
                          const struct symptom *symptom)
{
    const struct run *run = &view->explanation->run;
    const struct process *process = symptom->process;
    AUTO_FREE char *where = format_string(" in %s (%u)", process_name(process), process->facts.pid);
    AUTO_FREE char *short_where = text_for_terminal(where, COMMAND_COLUMNS / 2);
    AUTO_FREE char *title =
        format_string("%s, %s%s: ", symptom_names[symptom->kind], human_bytes(symptom->bytes).text,
                      process == run_main_process(run, view->process) ? "" : short_where);
    AUTO_FREE char *sentence = describe_symptom(run, symptom);
    fputc('\n', terminal->out);
    terminal->keeps_names = true;
    terminal_line(terminal, symptom->kind == SYMPTOM_HOLDER ? STYLE_STRONG : STYLE_WARNING, "%s%s.",
                  title, sentence);
    terminal->keeps_names = false;

    print_detail(terminal, "type", symptom->type ? short_type_name(symptom->type) : NULL);
    CLEANUP(word_list_free) word_list path = describe_symptom_path(run, symptom);
    print_path(terminal, &path);
    print_detail(terminal, "line", describe_line(run, symptom->stack));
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
    AUTO_FREE char *line = format_string("%s, %s: %s", symptom_names[symptom->kind],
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
        terminal_line(terminal, STYLE_GOOD, "Nothing stands out%s.",
                      limits.count ? ", but for what follows"
                                   : ": there is no leak, growth, spike or fragmentation");
    }
    piece_print(&notes, terminal, note_lines);
}
