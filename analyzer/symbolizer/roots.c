#include "symbolizer/roots.h"

#include "symbolizer/locals.h"
#include "symbols/debug_info.h"

static uint64_t put_type(const struct root_writer *writer, const struct type *type)
{
    return type_writer_put(writer->types, writer->module->reader, (struct type *)type);
}

/* An optimizer may split or shrink a variable, and leave the whole type at the first part. */
static struct type *type_of_variable(struct module_types *module, struct global_symbol symbol,
                                     bool is_thread_local)
{
    struct debug_info *info = symbol_file_debug_info(module->file);
    Dwarf_Die die;
    if (!info ||
        !dwarf_index_variable(debug_info_index(info), symbol.address, is_thread_local, &die))
        return NULL;
    struct type *type = type_read_of(module->reader, &die);
    return type && type->size <= symbol.size ? type : NULL;
}

void roots_put_variable(const struct root_writer *writer, enum wanted_kind kind,
                        struct global_symbol symbol)
{
    bool is_thread_local = kind == WANTED_THREAD_LOCAL;
    uint64_t type = put_type(writer, type_of_variable(writer->module, symbol, is_thread_local));
    if (type || is_thread_local)
        SINK_PUT(writer->types->sink, ENTRY_VARIABLE,
                 .numbers = {writer->module_key, kind, symbol.address, symbol.size, type},
                 .bytes = symbol.name,
                 .size = is_thread_local ? strnlen(symbol.name, ENTRY_TEXT_BYTES_MAX) : 0);
}

void roots_put_locals(const struct root_writer *writer, uint64_t address)
{
    local_list locals = locals_at(writer->module, address);
    entry_buffer bytes = {0};
    ARRAY_EACH (local, &locals)
        local_write(&bytes, local, put_type(writer, local->type));
    if (bytes.count)
        SINK_PUT(writer->types->sink, ENTRY_LOCALS, .numbers = {writer->module_key, address},
                 .bytes = bytes.items, .size = bytes.count);
    array_free(&bytes);
    array_free(&locals);
}

void roots_put_vtable(const struct root_writer *writer, uint64_t address, uint64_t class_name)
{
    AUTO_FREE char *name = symbol_file_vtable_class(writer->module->file, address, class_name);
    if (!name)
        return;
    uint64_t type = put_type(writer, type_read_named(writer->module->reader, name));
    SINK_PUT(writer->types->sink, ENTRY_VTABLE, .numbers = {writer->module_key, address, type});
}
