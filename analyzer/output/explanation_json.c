#include "output/explanation.h"

#include "output/heap_json.h"
#include "output/holder_words.h"
#include "output/live_at_end.h"

static void add_figures(struct json_writer *writer, json_object *object,
                        const struct symptom *symptom)
{
    static const char *const counted[SYMPTOM_KINDS] = {
        [SYMPTOM_LEAK] = "blocks",  [SYMPTOM_CYCLE] = "cycles",   [SYMPTOM_SPIKE] = "spikes",
        [SYMPTOM_CHURN] = "blocks", [SYMPTOM_MAPPINGS] = "calls", [SYMPTOM_THREADS] = "threads"};
    static const char *const wholes[SYMPTOM_KINDS] = {[SYMPTOM_GROWTH] = "start_bytes",
                                                      [SYMPTOM_HOLDER] = "heap_bytes",
                                                      [SYMPTOM_SPIKE] = "start_bytes"};
    enum symptom_kind kind = symptom->kind;
    if (counted[kind])
        json_put_number(object, counted[kind], symptom->count);
    if (wholes[kind]) {
        json_put_number(object, wholes[kind], symptom->whole);
        json_put_number(object, "time_us", symptom->time_ns / 1000);
    }
    if (kind == SYMPTOM_GROWTH || kind == SYMPTOM_SPIKE)
        json_put_number(object, "wall_us", symptom->duration_ns / 1000);
    if (kind == SYMPTOM_GROWTH)
        json_put_number(object, "bytes_per_second", symptom_bytes_per_second(symptom));
    if (kind == SYMPTOM_GROWTH || kind == SYMPTOM_HOLDER)
        json_put_bool(object, "estimated", symptom->is_estimate || symptom->process->sample_bytes);
    if (kind == SYMPTOM_FRAGMENTATION)
        json_put_advice(writer, object, &symptom->checkpoint->resident);
}

static char *spell_member_or_variable(const struct member_name *member)
{
    const char *variable = member->path ? holder_variable(&member->holder) : NULL;
    return spell_member(member) ?: variable ? format_string("%s", variable) : NULL;
}

static void add_subject(struct json_writer *writer, json_object *object,
                        const struct symptom *symptom)
{
    json_put_type(writer, object, symptom->type);
    const struct member_name *member = symptom->member;
    json_put_owned(object, "member", member ? spell_member_or_variable(member) : NULL);
    json_put_text(object, "container", member ? member->container : NULL);
    CLEANUP(word_list_free) word_list path = describe_symptom_path(writer->run, symptom);
    json_put_texts(object, "path", &path);
}

static void add_symptom(struct json_writer *writer, json_object *object,
                        const struct explanation_view *view, const struct symptom *symptom)
{
    json_put_text(object, "kind", symptom_names[symptom->kind]);
    json_put_number(object, "bytes", symptom->bytes);
    json_put_owned(object, "text", describe_symptom(writer->run, symptom));
    json_put_number(object, "pid", symptom->process->facts.pid);
    json_put_owned(object, "checkpoint",
                   symptom->checkpoint ? describe_checkpoint(symptom->process, symptom->checkpoint)
                                       : NULL);
    add_figures(writer, object, symptom);
    add_subject(writer, object, symptom);
    json_put_owned(object, "command", describe_next_command(view, symptom));
    json_add_stack(writer, object, symptom->stack);
}

static void add_process(struct json_writer *writer, json_object *object,
                        const struct explanation_view *view, const struct process *process)
{
    json_add_identity(object, process);
    if (process->oom_killed)
        json_put_bool(object, "oom_killed", true);
    json_object *live = json_put_live_at_end(writer, object, process, view->top);
    json_object *holders = live ? json_put_array(live, "holders") : NULL;
    ARRAY_EACH (holder, &view->explanation->last_holders) {
        if (holders && holder->process == process) {
            json_object *item = json_put_object(holders, NULL);
            json_put_number(item, "bytes", holder->bytes);
            json_put_bool(item, "estimated", holder->is_estimate || process->sample_bytes);
            add_subject(writer, item, holder);
            json_add_stack(writer, item, holder->stack);
        }
    }
    json_add_figures(json_put_object(object, "totals"), run_figures, process, &process->totals);
    json_put_number(object, "pause_us", process_paused_ns(process) / 1000);
}

json_object *explanation_json(const struct explanation_view *view)
{
    const struct explanation *explanation = view->explanation;
    CLEANUP(json_writer_free) struct json_writer writer = {.run = &explanation->run};
    json_object *document = json_document(writer.run);
    json_object *findings = json_put_array(document, "findings");
    for (size_t i = 0; i < shown_of(explanation->symptoms.count, view->top); i++)
        add_symptom(&writer, json_put_object(findings, NULL), view,
                    &explanation->symptoms.items[i]);
    CLEANUP(word_list_free) word_list limits = describe_limits(view);
    json_put_texts(document, "notes", &limits);
    json_object *processes = json_put_array(document, "processes");
    ARRAY_EACH (process, &writer.run->processes)
        if (process_matches(*process, view->process))
            add_process(&writer, json_put_object(processes, NULL), view, *process);
    return document;
}
