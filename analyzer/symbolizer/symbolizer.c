#include "symbolizer/symbolizer.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/array.h"
#include "base/entry_bytes.h"
#include "base/map.h"
#include "base/now.h"
#include "format/hash.h"
#include "format/spool.h"
#include "symbolizer/roots.h"
#include "symbols/demangle.h"
#include "symbols/elf_file.h"

enum {
    INLINE_DEPTH_MAX = 32
};

/* Stands for a module's variables where an address is expected. */
#define GLOBALS UINT64_MAX

/* What a checkpoint has asked for. */
struct request {
    enum wanted_kind kind;
    uint64_t address, class_name;
};

struct module {
    uint64_t key;
    char *description; /* the build-id and the path; null until its note has come */
    struct module_identity identity;
    struct symbol_file *file;
    bool opened, has_no_file;
    bool is_libc;                   /* or the loader */
    ARRAY(uint64_t) waiting;        /* addresses that arrived before the module's note */
    ARRAY(struct request) requests; /* likewise */
    struct module_types types;
    ARRAY(uint64_t) calls; /* the addresses that have been named */
    size_t typed_calls;
};

struct symbolizer {
    struct sink next;
    struct file_search search;
    ARRAY(struct root_folder *) roots; /* files that are open may be under an earlier one */
    ARRAY(struct module) modules;
    struct map module_index, named;
    entry_buffer text;
    /* Types serve only checkpoints, so none need be read until a run has taken one. */
    bool wants_types;
    struct type_writer type_writer;
    bool slice_is_answered; /* by the `record` that wrote this trace */
};

struct symbolizer *symbolizer_new(struct sink next)
{
    struct symbolizer *symbolizer = allocate(1, sizeof *symbolizer);
    symbolizer->next = symbolizer->type_writer.sink = next;
    symbolizer->search.debug_root = SYSTEM_DEBUG_ROOT;
    return symbolizer;
}

bool symbolizer_set_root(struct symbolizer *symbolizer, const char *path)
{
    int descriptor = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    struct root_folder *root = allocate(1, sizeof *root);
    root->descriptor = descriptor;
    array_push(&symbolizer->roots, root);
    symbolizer->search.root = root;
    return true;
}

void symbolizer_set_search(struct symbolizer *symbolizer, const struct file_search *search)
{
    symbolizer->search = *search;
}

void symbolizer_each_module(struct symbolizer *symbolizer,
                            void (*visit)(void *, uint64_t, const struct module_identity *,
                                          struct symbol_file *),
                            void *context)
{
    ARRAY_EACH (module, &symbolizer->modules)
        if (module->opened)
            visit(context, module->key, &module->identity, module->file);
}

void symbolizer_free(struct symbolizer *symbolizer)
{
    ARRAY_EACH (module, &symbolizer->modules) {
        module_types_close(&module->types);
        array_free(&module->calls);
        symbol_file_close(module->file);
        free(module->description);
        array_free(&module->waiting);
        array_free(&module->requests);
    }
    ARRAY_EACH (root, &symbolizer->roots) {
        close((*root)->descriptor);
        free(*root);
    }
    array_free(&symbolizer->roots);
    array_free(&symbolizer->modules);
    array_free(&symbolizer->text);
    type_writer_free(&symbolizer->type_writer);
    map_free(&symbolizer->module_index);
    map_free(&symbolizer->named);
    free(symbolizer);
}

static struct module *module_of(struct symbolizer *symbolizer, uint64_t key)
{
    struct module *module = array_keyed(&symbolizer->modules, &symbolizer->module_index, key);
    module->key = key;
    return module;
}

/* True the first time. */
static bool mark_named(struct symbolizer *symbolizer, uint64_t key, uint64_t address)
{
    return !(*map_slot(&symbolizer->named, key ^ hash_number(address)))++;
}

static void put_symbol(struct symbolizer *symbolizer, const struct module *module, uint64_t address)
{
    const struct source_location *locations = NULL;
    size_t count = module->file ? symbol_file_resolve(module->file, address, &locations) : 0;
    symbolizer->text.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= INLINE_DEPTH_MAX && i + 1 < count)
            continue;
        entry_add_number(&symbolizer->text, locations[i].line);
        entry_add_text(&symbolizer->text, locations[i].function);
        entry_add_text(&symbolizer->text, locations[i].file);
    }
    SINK_PUT(symbolizer->next, ENTRY_SYMBOL, .numbers = {module->key, address},
             .bytes = symbolizer->text.items, .size = symbolizer->text.count);
}

/* The first entry is empty, and says that the module was looked at. */
static void put_globals(const struct symbolizer *symbolizer, const struct module *module)
{
    const struct global_symbol *globals = NULL;
    size_t count = module->file ? symbol_file_globals(module->file, &globals) : 0;
    SINK_PUT(symbolizer->next, ENTRY_GLOBAL, .numbers = {module->key});
    for (size_t i = 0; i < count; i++)
        SINK_PUT(symbolizer->next, ENTRY_GLOBAL,
                 .numbers = {module->key, globals[i].address, globals[i].size},
                 .bytes = globals[i].name, .size = strnlen(globals[i].name, ENTRY_TEXT_BYTES_MAX));
}

/* Suppressions need them, and so only a run that scans does. */
static void put_aliases(struct symbolizer *symbolizer, const struct module *module,
                        uint64_t address)
{
    const char *names[FRAME_ALIASES_MAX];
    size_t count = symbol_file_aliases(module->file, address, names);
    AUTO_FREE char *shown = count == 1 ? demangle(names[0]) : NULL;
    if (!count || (shown && strcmp(shown, names[0]) == 0))
        return;
    symbolizer->text.count = 0;
    for (size_t i = 0; i < count; i++) {
        /* It leaves out the symbol's version. */
        array_append(&symbolizer->text, names[i],
                     MIN(strcspn(names[i], "@"), ENTRY_TEXT_BYTES_MAX));
        array_push(&symbolizer->text, 0);
    }
    SINK_PUT(symbolizer->next, ENTRY_ALIASES, .numbers = {module->key, address},
             .bytes = symbolizer->text.items, .size = symbolizer->text.count);
}

static void put_next_call(struct symbolizer *symbolizer, struct module *module)
{
    uint64_t address = module->calls.items[module->typed_calls++];
    put_aliases(symbolizer, module, address);
    module_types_open(&module->types, module->file);
    struct call_evidence evidence = module_types_of_call(&module->types, address);
    type_writer_put_call(&symbolizer->type_writer, module->types.reader, module->key, address,
                         &evidence);
}

static void add_call(struct symbolizer *symbolizer, struct module *module, uint64_t address)
{
    if (!module->file)
        return;
    array_push(&module->calls, address);
    if (symbolizer->wants_types)
        put_next_call(symbolizer, module);
}

bool symbolizer_work_ahead(struct symbolizer *symbolizer, uint64_t deadline_ns)
{
    ARRAY_EACH (module, &symbolizer->modules) {
        while (module->typed_calls < module->calls.count) {
            if (now_ns() >= deadline_ns)
                return false;
            put_next_call(symbolizer, module);
        }
    }
    return true;
}

static void open_module(const struct symbolizer *symbolizer, struct module *module)
{
    if (!module->opened)
        module->file = symbol_file_open(&module->identity, &symbolizer->search);
    module->opened = true;
}

static void name(struct symbolizer *symbolizer, struct module *module, uint64_t address)
{
    if (!module->description) {
        array_push(&module->waiting, address);
        return;
    }
    if (!mark_named(symbolizer, module->key, address))
        return;
    open_module(symbolizer, module);
    if (address == GLOBALS) {
        put_globals(symbolizer, module);
        if (!symbolizer->wants_types)
            symbolizer->wants_types = symbolizer_work_ahead(symbolizer, UINT64_MAX);
    } else {
        put_symbol(symbolizer, module, address);
        add_call(symbolizer, module, address);
    }
}

static void answer(struct symbolizer *symbolizer, struct module *module, struct request request)
{
    if (!module->description) {
        array_push(&module->requests, request);
        return;
    }
    if (request.kind == WANTED_FRAME)
        name(symbolizer, module, request.address);
    open_module(symbolizer, module);
    if (!module->file || module->is_libc)
        return;
    bool is_variable = request.kind == WANTED_GLOBAL || request.kind == WANTED_THREAD_LOCAL;
    struct global_symbol variable = is_variable
                                        ? symbol_file_variable(module->file, request.address,
                                                               request.kind == WANTED_THREAD_LOCAL)
                                        : (struct global_symbol){.address = request.address};
    if ((is_variable && !variable.name) ||
        !mark_named(symbolizer, hash_number(module->key + request.kind), variable.address))
        return;
    module_types_open(&module->types, module->file);
    struct root_writer writer = {&symbolizer->type_writer, &module->types, module->key};
    if (is_variable)
        roots_put_variable(&writer, request.kind, variable);
    else if (request.kind == WANTED_FRAME)
        roots_put_locals(&writer, request.address);
    else
        roots_put_vtable(&writer, request.address, request.class_name);
}

static void answer_all(struct symbolizer *symbolizer, const struct note *note)
{
    if (note->numbers[1] > WANTED_VTABLE)
        return;
    struct module *module = module_of(symbolizer, note->numbers[0]);
    struct request request = {note->numbers[1], .class_name = note->numbers[2]};
    for (struct entry_bytes steps = entry_bytes_of(note); steps.at < steps.end;) {
        request.address += unzigzag(entry_take_number(&steps));
        answer(symbolizer, module, request);
    }
}

static void describe(struct symbolizer *symbolizer, const struct note *note)
{
    struct module *module = module_of(symbolizer, note->numbers[0]);
    size_t build_id_size = note->numbers[4];
    module->has_no_file = note->numbers[1] & MODULE_WITHOUT_FILE;
    if (module->description || build_id_size > note->size || module->has_no_file)
        return;
    module->description = memcpy(allocate(note->size + 1, 1), note->bytes, note->size);
    module->identity = (struct module_identity){module->description + build_id_size,
                                                (const uint8_t *)module->description, build_id_size,
                                                note->numbers[2], note->numbers[3]};
    module->is_libc = note->numbers[1] & (MODULE_LIBC | MODULE_LOADER);
    ARRAY_EACH (address, &module->waiting)
        name(symbolizer, module, *address);
    array_free(&module->waiting);
    ARRAY_EACH (request, &module->requests)
        answer(symbolizer, module, *request);
    array_free(&module->requests);
}

bool symbolizer_needs_no_file(struct symbolizer *symbolizer, uint64_t key)
{
    return module_of(symbolizer, key)->has_no_file;
}

/* For a frame that the shim has named. */
static void pass_names_on(struct symbolizer *symbolizer, const struct note *note)
{
    uint64_t key = note->numbers[1], address = note->numbers[2];
    if (mark_named(symbolizer, key, address))
        SINK_PUT(symbolizer->next, ENTRY_SYMBOL, .numbers = {key, address}, .bytes = note->bytes,
                 .size = note->size);
}

void symbolizer_take_note(struct symbolizer *symbolizer, const struct note *note)
{
    if (note->type == NOTE_MODULE)
        describe(symbolizer, note);
    else if (note->type == NOTE_FRAME && note->size)
        pass_names_on(symbolizer, note);
    else if (note->type == NOTE_FRAME)
        name(symbolizer, module_of(symbolizer, note->numbers[1]), note->numbers[2]);
    else if (note->type == NOTE_GLOBALS_WANTED)
        name(symbolizer, module_of(symbolizer, note->numbers[0]), GLOBALS);
    else if (note->type == NOTE_WANTED && !symbolizer->slice_is_answered)
        answer_all(symbolizer, note);
}

static void read_dictionary(struct symbolizer *symbolizer, const struct note *slice)
{
    struct note note;
    bool has_answered = false;
    for (struct entry_bytes bytes = entry_bytes_of(slice); entry_take_note(&bytes, &note);) {
        symbolizer_take_note(symbolizer, &note);
        has_answered |= note.type == NOTE_WANTED && !symbolizer->slice_is_answered;
    }
    /* Much that is asked for has no answer. This keeps a reader from opening files to try again. */
    if (has_answered)
        SINK_PUT(symbolizer->next, .type = ENTRY_ANSWERED);
}

static void put_entry(void *context, const struct note *entry)
{
    struct symbolizer *symbolizer = context;
    if (entry->type == ENTRY_SLICE && entry->numbers[SLICE_KIND] == LANE_DICTIONARY)
        read_dictionary(symbolizer, entry);
    else if (entry->type == ENTRY_SYMBOL)
        mark_named(symbolizer, entry->numbers[0], entry->numbers[1]);
    else if (entry->type == ENTRY_GLOBAL)
        mark_named(symbolizer, entry->numbers[0], GLOBALS);
    symbolizer->slice_is_answered = entry->type == ENTRY_ANSWERED;
    symbolizer->next.put(symbolizer->next.context, entry);
}

struct sink symbolizer_sink(struct symbolizer *symbolizer)
{
    return (struct sink){put_entry, symbolizer};
}
