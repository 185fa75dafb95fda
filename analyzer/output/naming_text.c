#include "output/naming_text.h"

#include "base/text.h"
#include "base/units.h"
#include "model/unnamed_code.h"

/* As much of a build-id as a path shows. */
#define BUILD_ID_DIGITS_SHOWN 8

/* Frees the modules. */
static word_list hints_for(const struct run *run, unnamed_modules modules)
{
    word_list hints = {0};
    if (has_unnamed_javascript(&run->stacks))
        array_push(&hints, format_string("To name JavaScript's functions, run node with "
                                         "--perf-basic-prof --interpreted-frames-native-stack"));
    if (!modules.count)
        return hints;
    const struct unnamed_module *first = modules.items;
    AUTO_FREE char *names = modules.count == 1 ? format_string("%s", first->name)
                            : modules.count == 2
                                ? format_string("%s and %s", first->name, first[1].name)
                                : format_string("%s and %zu more", first->name, modules.count - 1);
    array_push(&hints, format_string("To name the frames of %s: heapsake symbolize TRACE "
                                     "--debug-dir FOLDER -o NAMED",
                                     names));
    array_free(&modules);
    return hints;
}

word_list describe_naming_hints(const struct run *run, const char *process)
{
    return hints_for(run, find_unnamed_modules(run, process));
}

static bool has_shown(const struct terminal *terminal, const char *module)
{
    AUTO_FREE char *name = text_for_terminal(module, 0), *frame = format_string("%s+0x", name);
    ARRAY_EACH (text, terminal->unnamed)
        for (const char *at = *text; (at = strstr(at, frame)); at++)
            if (at == *text || at[-1] == ' ')
                return true;
    return false;
}

static unnamed_modules find_shown_modules(const struct terminal *terminal, const struct run *run,
                                          const char *process)
{
    unnamed_modules all = find_unnamed_modules(run, process), shown = {0};
    ARRAY_EACH (module, &all)
        if (has_shown(terminal, module->name))
            array_push(&shown, *module);
    array_free(&all);
    return shown;
}

void print_naming_hint(struct terminal *terminal, const struct run *run, const char *process)
{
    CLEANUP(word_list_free)
    word_list hints = hints_for(run, find_shown_modules(terminal, run, process));
    ARRAY_EACH (hint, &hints) {
        fputc('\n', terminal->out);
        terminal_line(terminal, STYLE_FAINT, "%s", *hint);
    }
}

static const char *name_of(const struct module_outcome *module)
{
    return module->path ? basename(module->path) : UNKNOWN_NAME;
}

static void add_source(struct table *table, const struct module_outcome *module)
{
    const char *source = module->source, *id = module->build_id;
    const char *hidden = source && strlen(id) > BUILD_ID_DIGITS_SHOWN
                             ? strstr(source, id + BUILD_ID_DIGITS_SHOWN)
                             : NULL;
    if (!module->with_function && !module->with_line)
        TABLE_CELLS(table, "");
    else if (!source)
        TABLE_CELLS(table, "the trace");
    else if (!module->has_dwarf && strcmp(source, module->path) == 0)
        TABLE_CELLS(table, "its own symbols");
    else if (hidden)
        table_cell(table, "%.*s…%s", (int)(hidden - source), source,
                   hidden + strlen(id) - BUILD_ID_DIGITS_SHOWN);
    else
        TABLE_CELLS(table, source);
}

static void print_missing_file(struct terminal *terminal, const struct module_outcome *module,
                               const char *what, const char *effect)
{
    if (*module->build_id)
        terminal_line(terminal, STYLE_WARNING, "%s: found %s with build-id %s%s", name_of(module),
                      what, module->build_id, effect);
    else
        terminal_line(terminal, STYLE_WARNING,
                      "%s: found %s%s. It has no build-id to search by: link it with --build-id.",
                      name_of(module), what, effect);
}

/* Nothing is said of a file that could add nothing to the trace. */
static void print_missing(struct terminal *terminal, const struct module_outcome *module,
                          bool wants_types)
{
    if (!module->path || (!module->has_dwarf && module->with_line))
        return;
    if (!module->has_dwarf)
        print_missing_file(terminal, module,
                           module->has_binary ? "no debug info" : "no binary and no debug info",
                           "");
    else if (!module->has_binary && wants_types)
        print_missing_file(terminal, module, "no binary",
                           ", and many types need its machine code. A stripped one will do.");
    if (module->lacks_shared_dwarf)
        terminal_line(terminal, STYLE_WARNING,
                      "%s: found no file with the debug info that dwz moved out, usually in a "
                      "folder .dwz, so inlined functions and types are missing",
                      name_of(module));
    if (module->missing_split_units)
        terminal_line(terminal, STYLE_WARNING,
                      "%s: found no .dwo or .dwp file for %s, so inlined functions and types are "
                      "missing",
                      name_of(module), human_many(module->missing_split_units, "unit").text);
}

void print_renaming(struct terminal *terminal, const struct renaming *renaming)
{
    struct table table = {.alignments = "lrrrl"};
    TABLE_ROW(&table, STYLE_FAINT, "module", "frames", "named", "with lines", "from");
    ARRAY_EACH (module, &renaming->modules) {
        TABLE_ROW(&table, STYLE_PLAIN, name_of(module), human_count(module->frames).text,
                  human_count(module->with_function).text, human_count(module->with_line).text);
        add_source(&table, module);
    }
    if (renaming->modules.count)
        table_print(&table, terminal);
    table_free(&table);
    ARRAY_EACH (module, &renaming->modules)
        print_missing(terminal, module, renaming->wants_types);
    if (!renaming->has_changed)
        terminal_line(terminal, STYLE_PLAIN, "Nothing was added to the trace.");
}
