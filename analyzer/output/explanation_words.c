#include "output/explanation.h"

#include "base/short_name.h"
#include "base/text.h"
#include "model/user_frame.h"
#include "output/chain_words.h"
#include "output/holder_words.h"
#include "output/resident_words.h"

const char *const symptom_names[SYMPTOM_KINDS] = {
    "leak", "cycle", "growth", "holder", "spike", "churn", "fragmentation", "mappings", "threads"};

static unsigned percent(uint64_t part, uint64_t whole)
{
    return (unsigned)(100.0 * (double)MIN(part, whole) / (double)MAX(whole, 1) + 0.5);
}

static const char *about(const struct symptom *symptom)
{
    return symptom->is_estimate || symptom_is_sampled(symptom) ? "about " : "";
}

/* "SearchHandler::cache_, a std::unordered_map<K, V>,", or "What load allocates". */
static char *describe_subject(const struct run *run, const struct symptom *symptom)
{
    const struct member_name *member = symptom->member;
    if (!member_is_known(member) && symptom->process->no_stacks)
        return format_string(member ? "What has no named holder" : "What the program allocates");
    if (!member_is_known(member)) {
        AUTO_FREE char *function = describe_site_function(run, symptom->stack);
        AUTO_FREE char *place = describe_site_place(run, symptom->stack);
        if (user_frame_imports(&run->stacks, symptom->stack))
            return format_string("What %s imports", place);
        if (strcmp(function, "<module>") == 0)
            return format_string("What %s allocates", place);
        return format_string("What %s allocates", function);
    }
    struct member_name bare = *member;
    bare.holder.type = NULL;
    bare.holder.tid = 0; /* It stands for that variable in every thread. */
    AUTO_FREE char *name = describe_member(run, &bare);
    AUTO_FREE char *type = member->container ? short_type_name(member->container) : NULL;
    return type ? format_string("%s, %s %s,", name, article_of(type), type)
                : format_string("%s", name);
}

static char *describe_when_lost(const struct symptom *symptom)
{
    AUTO_FREE char *name = describe_checkpoint(symptom->process, symptom->checkpoint);
    return symptom->checkpoint->at_exit ? format_string("at exit")
                                        : format_string("at the last checkpoint, %s", name);
}

static char *describe_leak(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    AUTO_FREE char *when = describe_when_lost(symptom);
    AUTO_FREE char *behind = format_string("; %s of that is lost through the blocks of this line",
                                           human_bytes(symptom->bytes - symptom->whole).text);
    return format_string("Nothing points to %s %s%s", human_many(symptom->count, "block").text,
                         when, symptom->whole < symptom->bytes ? behind : "");
}

static char *describe_cycle(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    AUTO_FREE char *when = describe_when_lost(symptom);
    AUTO_FREE char *loss = describe_cycle_loss(symptom->cycle);
    return format_string("Blocks that point at each other are held by nothing else %s: %s", when,
                         loss);
}

static char *describe_growth(const struct run *run, const struct symptom *symptom)
{
    AUTO_FREE char *subject = describe_subject(run, symptom);
    return format_string("%s grew from %s to %s%s in %s, by %s a second, and did not level off",
                         subject, human_bytes(symptom->whole).text, about(symptom),
                         human_bytes(symptom->whole + symptom->bytes).text,
                         human_time(symptom->duration_ns).text,
                         human_bytes(symptom_bytes_per_second(symptom)).text);
}

static char *describe_holding(const struct run *run, const struct symptom *symptom)
{
    AUTO_FREE char *subject = describe_subject(run, symptom);
    bool was_fuller = symptom->whole < symptom->process->totals.peak_bytes / 5 * 4;
    bool is_seen = symptom->process->no_stacks && symptom->checkpoint;
    AUTO_FREE char *name =
        is_seen ? describe_checkpoint(symptom->process, symptom->checkpoint) : NULL;
    return format_string(
        "%s %s %s%u%% of the heap's %s at %s%s%s%s", subject,
        member_is_known(symptom->member) ? "holds" : "is", about(symptom),
        percent(symptom->bytes, symptom->whole), human_bytes(symptom->whole).text,
        human_time(symptom->time_ns).text,
        is_seen      ? ", at checkpoint "
        : was_fuller ? "; only brief peaks were higher"
                     : ", when the heap was fullest",
        name ?: "",
        symptom->grew_until_idle
            ? ". It rose for as long as the program allocated, so it may have no bound"
            : "");
}

char *describe_last_holder(const struct run *run, const struct symptom *holder)
{
    AUTO_FREE char *subject = describe_subject(run, holder);
    AUTO_FREE char *site = describe_site(run, holder->stack);
    bool is_member = member_is_known(holder->member);
    return format_string("%s%s (%u%%): %s%s%s", about(holder), human_bytes(holder->bytes).text,
                         percent(holder->bytes, holder->whole), is_member ? subject : "",
                         is_member         ? " from "
                         : holder->is_lost ? "lost blocks, as from "
                                           : "",
                         site);
}

static char *describe_spike(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    AUTO_FREE char *others = format_string("; the run has %s like it",
                                           human_many(symptom->count - 1, "more spike").text);
    return format_string("At %s the heap rose from %s to %s%s, for about %s%s",
                         human_time(symptom->time_ns).text, human_bytes(symptom->whole).text,
                         about(symptom), human_bytes(symptom->whole + symptom->bytes).text,
                         human_time(symptom->duration_ns).text, symptom->count > 1 ? others : "");
}

static char *describe_churn(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    return format_string(
        "One line made %s that were freed at once, %u%% of all short-lived blocks. "
        "That costs time rather than memory",
        human_many(symptom->count, "block").text, percent(symptom->count, symptom->whole));
}

static char *describe_fragmentation(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    const struct checkpoint *checkpoint = symptom->checkpoint;
    const struct resident *resident = &checkpoint->resident;
    AUTO_FREE char *name = describe_checkpoint(symptom->process, checkpoint);
    bool has_line = !symptom->process->no_stacks;
    static const char *const roles[] = {
        [SITE_FILLED] = "This line had the most at the peak",
        [SITE_PINS] = "This line's blocks pin the most",
        [SITE_LIES_ABOVE] = ("This line's blocks lie above those pages, and " GLIBC_TRIMS_THE_TOP)};
    return format_string(
        "At checkpoint %s the RSS is %s for a heap of %s: live blocks pin %s of free "
        "bytes, and the allocator keeps %s of free pages%s%s",
        name, human_bytes(resident->total_bytes).text, human_bytes(checkpoint->live.bytes).text,
        human_bytes(resident->parts[PART_PINNED]).text,
        human_bytes(resident->parts[PART_KEPT]).text, has_line ? ". " : "",
        has_line ? roles[symptom->role] : "");
}

static char *describe_mappings(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    return format_string("%s %s mapped by %s, and never unmapped",
                         symptom->of_file ? "Files or shared memory" : "Memory outside the heap",
                         symptom->of_file      ? "were"
                         : symptom->checkpoint ? "is resident, having been"
                                               : "was",
                         human_many(symptom->count, "call").text);
}

static char *describe_threads(const struct run *run, const struct symptom *symptom)
{
    (void)run;
    if (!symptom->bytes)
        return format_string("%s ended without a join or a detach",
                             human_many(symptom->count, "thread").text);
    return format_string("%s ended without a join or a detach, and so the address space of %s is "
                         "never released",
                         human_many(symptom->count, "thread").text,
                         symptom->count > 1 ? "their stacks" : "its stack");
}

char *describe_symptom(const struct run *run, const struct symptom *symptom)
{
    static char *(*const describers[SYMPTOM_KINDS])(const struct run *, const struct symptom *) = {
        describe_leak,  describe_cycle,         describe_growth,   describe_holding, describe_spike,
        describe_churn, describe_fragmentation, describe_mappings, describe_threads};
    AUTO_FREE char *text = describers[symptom->kind](run, symptom);
    if (!symptom->freed_by)
        return format_string("%s", text);
    AUTO_FREE char *name = describe_checkpoint(symptom->process, symptom->freed_by);
    return format_string("%s. Most or all of it was freed before checkpoint %s", text, name);
}

/* A block that an unnamed local points at has no path worth a line. */
static bool says_something(const struct chain *chain)
{
    return chain->steps.count > 1 || !holder_is_local(&chain->root) || chain->root.variable;
}

word_list describe_symptom_path(const struct run *run, const struct symptom *symptom)
{
    if (symptom->cycle)
        return describe_cycle_loop(symptom->cycle);
    return symptom->chain && says_something(symptom->chain)
               ? describe_chain_path(run, symptom->chain)
               : (word_list){0};
}

char *describe_symptom_line(const struct run *run, const struct symptom *symptom)
{
    struct user_frame user = user_frame(&run->stacks, symptom->stack);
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

char *describe_symptom_process(const struct explanation_view *view, const struct symptom *symptom)
{
    const struct process *process = symptom->process;
    return process == run_main_process(&view->explanation->run, view->process)
               ? NULL
               : format_string("%s (%u)", process_name(process), process->facts.pid);
}

const char *describe_no_symptoms(const word_list *limits)
{
    return limits->count ? "Nothing stands out, but read the notes below"
                         : "Nothing stands out: there is no leak, growth, spike or fragmentation";
}

static void put_word(FILE *out, const char *word)
{
    AUTO_FREE char *quoted = text_for_shell(word);
    fprintf(out, " %s", quoted);
}

static void put_option(FILE *out, const char *option, char *value)
{
    if (value) {
        put_word(out, option);
        put_word(out, value);
    }
    free(value);
}

/* A pattern for the user's frame of a stack, or null. */
static char *site_pattern(const struct run *run, uint32_t stack)
{
    struct stack_cursor cursor = user_frame(&run->stacks, stack).cursor;
    struct source_frame frame;
    if (!stack_next(&cursor, &frame))
        return NULL;
    if (frame.location.file && frame.location.line)
        return describe_frame_place(&frame);
    if (frame.location.function)
        return bare_function_name(frame.location.function);
    return frame.module->name ? format_string("%s", frame.module->name) : NULL;
}

char *describe_next_command(const struct explanation_view *view, const struct symptom *symptom)
{
    const struct run *run = &view->explanation->run;
    const struct checkpoint *checkpoint =
        symptom->kind == SYMPTOM_MAPPINGS ? NULL : symptom->checkpoint;
    bool is_lost = symptom->kind <= SYMPTOM_CYCLE, of_site = symptom->kind <= SYMPTOM_CHURN;
    char *pattern = of_site && !is_lost ? site_pattern(run, symptom->stack) : NULL;
    bool asks_why = is_lost || (pattern && checkpoint);
    char *command;
    size_t size;
    FILE *out = must_exist(open_memstream(&command, &size));
    fputs(asks_why ? "heapsake why" : "heapsake report", out);
    AUTO_FREE char *trace = format_string("%s%s", *view->trace == '-' ? "./" : "", view->trace);
    put_word(out, trace);
    fputs(is_lost ? " --leaks" : symptom->is_peak && !asks_why ? " --live peak" : "", out);
    put_option(out, asks_why ? "--site" : "--under", pattern);
    if (checkpoint && !(is_lost && checkpoint->at_exit))
        put_option(out, "--checkpoint", describe_checkpoint(symptom->process, checkpoint));
    if (run->processes.count > 1)
        put_option(out, "--process", run_process_key(run, symptom->process));
    fclose(out);
    return command;
}
