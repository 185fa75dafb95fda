#include "symbols/namer.h"

#include "base/array.h"
#include "base/map.h"
#include "format/hash.h"
#include "format/spool.h"
#include "symbols/symbol_file.h"

/* Template instances can have names of any length; an entry must fit in a frame. */
enum {
    TEXT_BYTES_MAX = 4000,
    INLINE_DEPTH_MAX = 32
};

/* Stands for a module's variables where an address is expected. */
#define GLOBALS UINT64_MAX

struct module {
    uint64_t key;
    char *description; /* the build-id and the path; null until its note has come */
    struct module_identity identity;
    struct symbol_file *file;
    bool opened;
    ARRAY(uint64_t) waiting; /* addresses that came first, in another lane */
};

struct namer {
    struct sink next;
    ARRAY(struct module) modules;
    struct map module_index, named;
    ARRAY(uint8_t) text;
};

struct namer *namer_new(struct sink next)
{
    struct namer *namer = allocate(1, sizeof *namer);
    namer->next = next;
    return namer;
}

void namer_free(struct namer *namer)
{
    ARRAY_EACH (module, &namer->modules) {
        if (module->file)
            symbol_file_close(module->file);
        free(module->description);
        array_free(&module->waiting);
    }
    array_free(&namer->modules);
    array_free(&namer->text);
    map_free(&namer->module_index);
    map_free(&namer->named);
    free(namer);
}

static struct module *module_of(struct namer *namer, uint64_t key)
{
    struct module *module = array_keyed(&namer->modules, &namer->module_index, key);
    module->key = key;
    return module;
}

/* True the first time. */
static bool mark_named(struct namer *namer, uint64_t key, uint64_t address)
{
    uint32_t *named = map_slot(&namer->named, key ^ hash_number(address));
    bool first = !*named;
    *named = 1;
    return first;
}

static void add_text(struct namer *namer, const char *text)
{
    array_append(&namer->text, text, text ? strnlen(text, TEXT_BYTES_MAX) : 0);
    array_push(&namer->text, 0);
}

static void put_symbol(struct namer *namer, const struct module *module, uint64_t address)
{
    const struct source_location *locations = NULL;
    size_t count = module->file ? symbol_file_resolve(module->file, address, &locations) : 0;
    namer->text.count = 0;
    for (size_t i = 0; i < count; i++) {
        if (i >= INLINE_DEPTH_MAX && i + 1 < count)
            continue;
        uint8_t line[VARINT_MAX];
        array_append(&namer->text, line, varint_put(line, locations[i].line) - line);
        add_text(namer, locations[i].function);
        add_text(namer, locations[i].file);
    }
    SINK_PUT(namer->next, ENTRY_SYMBOL, .numbers = {module->key, address},
             .bytes = namer->text.items, .size = namer->text.count);
}

/* The first entry is empty, and says that the module was looked at. */
static void put_globals(const struct namer *namer, const struct module *module)
{
    const struct global_symbol *globals = NULL;
    size_t count = module->file ? symbol_file_globals(module->file, &globals) : 0;
    SINK_PUT(namer->next, ENTRY_GLOBAL, .numbers = {module->key});
    for (size_t i = 0; i < count; i++)
        SINK_PUT(namer->next, ENTRY_GLOBAL,
                 .numbers = {module->key, globals[i].address, globals[i].size},
                 .bytes = globals[i].name, .size = strnlen(globals[i].name, TEXT_BYTES_MAX));
}

static void name(struct namer *namer, struct module *module, uint64_t address)
{
    if (!module->description) {
        array_push(&module->waiting, address);
        return;
    }
    if (!mark_named(namer, module->key, address))
        return;
    if (!module->opened)
        module->file = symbol_file_open(&module->identity);
    module->opened = true;
    if (address == GLOBALS)
        put_globals(namer, module);
    else
        put_symbol(namer, module, address);
}

static void describe(struct namer *namer, const struct note *note)
{
    struct module *module = module_of(namer, note->numbers[0]);
    size_t build_id_size = note->numbers[4];
    if (module->description || build_id_size > note->size)
        return;
    module->description = memcpy(allocate(note->size + 1, 1), note->bytes, note->size);
    module->identity = (struct module_identity){module->description + build_id_size,
                                                (const uint8_t *)module->description, build_id_size,
                                                note->numbers[2], note->numbers[3]};
    ARRAY_EACH (address, &module->waiting)
        name(namer, module, *address);
    array_free(&module->waiting);
}

static void read_dictionary(struct namer *namer, const struct note *piece)
{
    const uint8_t *cursor = piece->bytes, *end = cursor + piece->size;
    struct record_state state = {0};
    struct record record;
    struct note note;
    while (cursor < end && record_get(&cursor, end, &state, &record, &note) &&
           record.kind == RECORD_NOTE) {
        if (note.type == NOTE_MODULE)
            describe(namer, &note);
        else if (note.type == NOTE_FRAME)
            name(namer, module_of(namer, note.numbers[1]), note.numbers[2]);
        else if (note.type == NOTE_GLOBALS_WANTED)
            name(namer, module_of(namer, note.numbers[0]), GLOBALS);
    }
}

static void put_entry(void *context, const struct note *entry)
{
    struct namer *namer = context;
    if (entry->type == ENTRY_PIECE && entry->numbers[PIECE_KIND] == LANE_DICTIONARY)
        read_dictionary(namer, entry);
    else if (entry->type == ENTRY_SYMBOL)
        mark_named(namer, entry->numbers[0], entry->numbers[1]);
    else if (entry->type == ENTRY_GLOBAL)
        mark_named(namer, entry->numbers[0], GLOBALS);
    namer->next.put(namer->next.context, entry);
}

struct sink namer_sink(struct namer *namer)
{
    return (struct sink){put_entry, namer};
}
