#include "output/why.h"
#include "cmd/filtering.h"
#include "output/naming_text.h"

static void parse(int argc, char **argv, struct view_options *view, struct inquiry *inquiry)
{
    struct question *question = &inquiry->question;
    const char *site = NULL, *owner = NULL, *phase = NULL;
    const struct command_option options[] = {
        {"sentinel", .text = &inquiry->sentinel},
        {"leaks", .flag = &inquiry->leaks},
        {"type", .text = &question->type},
        {"site", .text = &site},
        {"owner", .text = &owner},
        {"phase", .text = &phase},
        {"root", .text = &question->root},
        {"checkpoint", .text = &inquiry->checkpoint},
        FILTER_OPTION(&question->hidden, FILTER_HIDE),
        VIEW_OPTIONS(view),
        {0},
    };
    parse_options(argc, argv, options, false);
    filter_set(&question->blocks, FILTER_PHASE, phase);
    filter_set(&question->blocks, FILTER_OWNER, owner);
    filter_set(&question->blocks, FILTER_UNDER, site);
    bool picks_blocks = question->blocks.count || question->type;
    if ((inquiry->sentinel != NULL) + inquiry->leaks + picks_blocks != 1)
        wrong_usage(
            "why takes one of --sentinel NAME, --leaks, or --type, --site, --owner and --phase");
    if (inquiry->leaks && question->root)
        wrong_usage("no root leads to a leak: leave out --root");
    question->top = view->top;
    question->folding = view_folding(view);
}

/* If so, there is no chain to show. A second, slower replay finds which freed blocks had it. */
static bool is_only_in_freed_memory(const answer_list *answers)
{
    ARRAY_EACH (answer, answers)
        if (answer->sentinel && !sentinel_held(answer->sentinel) &&
            sentinel_left_behind(answer->sentinel))
            return true;
    return false;
}

static int run(int argc, char **argv)
{
    struct view_options view = {.top = 10, .depth = 1};
    CLEANUP(inquiry_free) struct inquiry inquiry = {0};
    parse(argc, argv, &view, &inquiry);
    const char *path = trace_operand(argc, argv);
    CLEANUP(run_free) struct run replayed;
    load_run(&replayed, path, inquiry.question, view.process);

    answer_list answers = {0};
    struct error error;
    CLEANUP(word_list_free) word_list unnamed = {0};
    struct terminal terminal = view_terminal(&view);
    terminal.unnamed = &unnamed;
    if (inquiry_answer(&inquiry, &replayed, view.process, &answers, &error) < 0) {
        const struct question *question = &inquiry.question;
        struct hint hint =
            HINT_FROM_RUN(&replayed, [NAME_OF_PHASE] = filter_text(&question->blocks, FILTER_PHASE),
                          [NAME_OF_OWNER] = filter_text(&question->blocks, FILTER_OWNER),
                          [NAME_OF_CHECKPOINT] = inquiry.checkpoint,
                          [NAME_OF_SENTINEL] = inquiry.sentinel, [NAME_OF_ROOT] = question->root);
        complain("%s %s%s", path, error.message, hint.text);
        ARRAY_EACH (gap, &replayed.gaps)
            complain("the trace is incomplete: %s", *gap);
        return STATUS_NO_VERDICT;
    }
    if (is_only_in_freed_memory(&answers) && is_rereadable(path)) {
        inquiry.question.freed_sites = true;
        answers.count = 0;
        run_free(&replayed);
        load_run(&replayed, path, inquiry.question, view.process);
        inquiry_answer(&inquiry, &replayed, view.process, &answers, &error);
    }
    if (view.json) {
        json_print(stdout, why_json(&replayed, &inquiry, &answers), true);
    } else {
        why_text(&terminal, &replayed, &inquiry, &answers);
        print_naming_hint(&terminal, &replayed, view.process);
    }
    array_free(&answers);
    return STATUS_FINE;
}

const struct command why_cmd = {
    "why", "show the chain of pointers that holds a payload, or the structures that are lost",
    "usage: heapsake why TRACE --sentinel NAME [OPTION]...\n"
    "       heapsake why TRACE --leaks [OPTION]...\n"
    "       heapsake why TRACE [--type TYPE] [--site PATTERN] [--owner NAME] [--phase PATH]\n"
    "                          [OPTION]...\n"
    "\n"
    "Prints the chains of pointers from the roots to some blocks at a checkpoint, as one tree of\n"
    "members and types. Exits with 3 if the trace lacks what was asked about.\n"
    "\n"
    "  --sentinel NAME    the blocks that hold this sentinel\n"
    "  --leaks            the lost cycles, and the chains from the head of each lost structure\n"
    "  --type TYPE        those of this type, such as Session or std::string, and the arrays,\n"
    "                     nodes and control blocks of it; scopes may be left out\n"
    "  --site PATTERN     those allocated under this function, file, FILE:LINE or module\n"
    "  --owner NAME       those that this owner has\n"
    "  --phase PATH       those allocated in this phase\n"
    "\n"
    "  --checkpoint NAME  where to look; NAME#2 is its second occurrence. By default, leaks are\n"
    "                     looked for at exit, or in a run that was cut short at its last\n"
    "                     checkpoint, and the others where they were last held.\n"
    "  --root NAME        only chains from this named root\n"
    "  --json             print JSON\n"
    "  --top N            how many shapes of chain (10); 0 shows all\n"
    "  --depth N          how many frames of each stack in the text (1); 0 shows all\n"
    "  --hide PATTERN     leave these frames out of stacks\n"
    "  --process NAME     only the processes with this program name or pid\n",
    "  heapsake why run.trace --sentinel secret --checkpoint loaded\n"
    "  heapsake why run.trace --leaks --depth 0\n",
    run};
