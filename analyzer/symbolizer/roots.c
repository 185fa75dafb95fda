#include "symbolizer/roots.h"

#include "base/text.h"
#include "symbolizer/locals.h"
#include "symbols/debug_info.h"

static uint64_t put_type(const struct root_writer *writer, const struct type *type)
{
    return type_writer_put(writer->types, writer->module->reader, (struct type *)type);
}

/* Rust's thread_local! declares a static of its own within the name that the program gave. */
static char *name_of_thread_local(const char *symbol)
{
    static const char *const insides[] = {"::{{constant}}::", "::{K#", "::{constant#",
                                          "::__getit::"};
    const char *end = NULL;
    for (size_t i = 0; i < COUNT_OF(insides); i++)
        for (const char *at = symbol; (at = strstr(at, insides[i])); at++)
            end = end && end > at ? end : at;
    return format_string("%.*s", end ? (int)(end - symbol) : ENTRY_TEXT_BYTES_MAX, symbol);
}

/* "load::cache" for a function's static variable in C, whose symbol is "cache.0" or "load.cache".
 * Null for any other variable: the symbols of C++ and Rust say as much. */
static char *name_in_function(struct debug_info *info, struct static_place place)
{
    if (!place.function.addr || dwarf_language(&place.variable) != LANGUAGE_C)
        return NULL;
    const char *function = dwarf_names_function(debug_info_names(info), &place.function);
    const char *variable = locals_name_of(debug_info_names(info)->copy, place.variable);
    return function && variable ? format_string("%s::%s", function, variable) : NULL;
}

void roots_put_variable(const struct root_writer *writer, enum wanted_kind kind,
                        struct global_symbol symbol)
{
    bool is_thread_local = kind == WANTED_THREAD_LOCAL;
    struct debug_info *info = symbol_file_debug_info(writer->module->file);
    const struct static_place *found =
        info ? dwarf_index_place(debug_info_index(info), symbol.address, is_thread_local) : NULL;
    struct static_place place = found ? *found : (struct static_place){0};
    const struct type *type = found ? type_read_of(writer->module->reader, &place.variable) : NULL;
    /* An optimizer may shrink a variable, and leave its type as it was. */
    if (type && !place.is_piece && type->size > symbol.size)
        type = NULL;
    AUTO_FREE char *name = name_in_function(info, place);
    if (!name && is_thread_local)
        name = name_of_thread_local(symbol.name);
    uint64_t type_key = put_type(writer, type);
    if (type_key || name)
        SINK_PUT(writer->types->sink, ENTRY_VARIABLE,
                 .numbers = {writer->module_key, kind, symbol.address, symbol.size, type_key,
                             place.piece_offset},
                 .bytes = name, .size = name ? strnlen(name, ENTRY_TEXT_BYTES_MAX) : 0);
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
