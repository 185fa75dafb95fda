#include "symbols/dwarf_names.h"

#include <dwarf.h>

#include "base/text.h"

/* Damaged DWARF may refer in circles, or nest without end. */
#define MOST_REFERENCES 16
#define MOST_NESTING 256
#define MOST_PARTS_OF_A_NAME 256

struct declaration {
    Dwarf_Die die;        /* The end of the chain of references, which is in the right scope. */
    Dwarf_Die parameters; /* The last in the chain to have children. */
    const char *name, *linkage_name;
};

void dwarf_names_free(struct dwarf_names *names)
{
    word_list_free(&names->composed);
    array_free(&names->parents);
    array_free(&names->text);
    map_free(&names->parent_by_entry);
    map_free(&names->typedef_by_entry);
    map_free(&names->composed_by_entry);
    map_free(&names->language_by_unit);
    demangler_free(&names->demangler);
}

static const char *string_of(Dwarf_Die *die, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr(die, name, &attribute));
}

static struct declaration declaration_of(struct dwarf_names *names, Dwarf_Die *die)
{
    struct declaration found = {.die = *die, .parameters = *die};
    for (int i = 0; i < MOST_REFERENCES; i++) {
        found.name = found.name ?: string_of(&found.die, DW_AT_name);
        found.linkage_name = string_of(&found.die, DW_AT_linkage_name)
                                 ?: string_of(&found.die, DW_AT_MIPS_linkage_name);
        if (dwarf_haschildren(&found.die) > 0)
            found.parameters = found.die;
        if (found.linkage_name ||
            (!dwarf_copy_follow(names->copy, &found.die, DW_AT_abstract_origin, &found.die) &&
             !dwarf_copy_follow(names->copy, &found.die, DW_AT_specification, &found.die)))
            break;
    }
    return found;
}

const char *dwarf_own_name(Dwarf_Die *die)
{
    return string_of(die, DW_AT_name);
}

enum language dwarf_language(Dwarf_Die *die)
{
    /* DWARF 6's numbers for C++17, C++20, C17 and C++23, which older headers lack. */
    enum {
        CXX_17 = 0x2a,
        CXX_20 = 0x2b,
        C_17 = 0x2c,
        CXX_23 = 0x3a,
        C_23 = 0x3e
    };
    Dwarf_Die unit;
    Dwarf_Attribute attribute;
    Dwarf_Word language = 0;
    dwarf_formudata(dwarf_attr(dwarf_diecu(die, &unit, NULL, NULL), DW_AT_language, &attribute),
                    &language);
    switch (language) {
    case 0:
        return LANGUAGE_UNKNOWN;
    case DW_LANG_C89:
    case DW_LANG_C:
    case DW_LANG_C99:
    case DW_LANG_C11:
    case C_17:
    case C_23:
        return LANGUAGE_C;
    case DW_LANG_C_plus_plus:
    case DW_LANG_C_plus_plus_03:
    case DW_LANG_C_plus_plus_11:
    case DW_LANG_C_plus_plus_14:
    case CXX_17:
    case CXX_20:
    case CXX_23:
        return LANGUAGE_CXX;
    case DW_LANG_Rust:
        return LANGUAGE_RUST;
    default:
        return LANGUAGE_OTHER;
    }
}

/* dwz puts a unit's imports ahead of its other entries. */
static void pass_on_language(struct dwarf_names *names, Dwarf_Die *unit, enum language language,
                             int depth)
{
    DWARF_CHILDREN_EACH (child, unit) {
        Dwarf_Die imported;
        if (depth == MOST_NESTING ||
            !dwarf_copy_follow(names->copy, &child, DW_AT_import, &imported))
            return;
        if (map_get(&names->language_by_unit, (uintptr_t)imported.addr))
            continue;
        *map_slot(&names->language_by_unit, (uintptr_t)imported.addr) = language;
        pass_on_language(names, &imported, language, depth + 1);
    }
}

enum language dwarf_names_language(struct dwarf_names *names, Dwarf_Die *die)
{
    enum language own = dwarf_language(die);
    Dwarf_Die unit, importer;
    if (own || !dwarf_diecu(die, &unit, NULL, NULL))
        return own;
    while (!map_get(&names->language_by_unit, (uintptr_t)unit.addr) &&
           dwarf_copy_next_unit(names->copy, &names->next_importer, &importer))
        if (dwarf_language(&importer))
            pass_on_language(names, &importer, dwarf_language(&importer), 0);
    return map_get(&names->language_by_unit, (uintptr_t)unit.addr);
}

static bool is_scope(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_class_type || tag == DW_TAG_structure_type ||
           tag == DW_TAG_union_type || tag == DW_TAG_enumeration_type || tag == DW_TAG_subprogram;
}

/* An unnamed struct, union or enum is known by the first typedef of it. */
static void index_typedef(struct dwarf_names *names, Dwarf_Die *alias, uint32_t parent)
{
    Dwarf_Die type;
    if (!dwarf_copy_follow(names->copy, alias, DW_AT_type, &type))
        return;
    dwarf_copy_follow(names->copy, &type, DW_AT_signature, &type);
    if (!is_scope(dwarf_tag(&type)) || dwarf_hasattr(&type, DW_AT_name) ||
        map_get(&names->typedef_by_entry, (uintptr_t)type.addr))
        return;
    array_push(&names->parents, *alias);
    *map_slot(&names->typedef_by_entry, (uintptr_t)type.addr) = (uint32_t)names->parents.count;
    if (parent)
        *map_slot(&names->parent_by_entry, (uintptr_t)alias->addr) = parent;
}

static void index_parents(struct dwarf_names *names, Dwarf_Die *die, uint32_t parent, int depth)
{
    Dwarf_Die child;
    if (depth == MOST_NESTING || dwarf_child(die, &child) != 0)
        return;
    do {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_lexical_block)
            index_parents(names, &child, parent, depth + 1);
        if (tag == DW_TAG_typedef)
            index_typedef(names, &child, parent);
        if (!is_scope(tag))
            continue;
        if (parent)
            *map_slot(&names->parent_by_entry, (uintptr_t)child.addr) = parent;
        array_push(&names->parents, child);
        index_parents(names, &child, (uint32_t)names->parents.count, depth + 1);
    } while (dwarf_siblingof(&child, &child) == 0);
}

bool dwarf_names_parent(struct dwarf_names *names, Dwarf_Die *die, Dwarf_Die *parent)
{
    Dwarf_Die unit;
    if (!dwarf_diecu(die, &unit, NULL, NULL) || unit.addr == die->addr)
        return false;
    uint32_t *is_indexed = map_slot(&names->parent_by_entry, (uintptr_t)unit.addr);
    if (!*is_indexed) {
        *is_indexed = 1;
        index_parents(names, &unit, 0, 0);
    }
    uint32_t number = map_get(&names->parent_by_entry, (uintptr_t)die->addr);
    if (number)
        *parent = names->parents.items[number - 1];
    return number != 0;
}

static void put(struct dwarf_names *names, const char *text)
{
    array_append(&names->text, text, strlen(text));
}

static void put_entry(struct dwarf_names *names, Dwarf_Die *die);

static void put_type_of(struct dwarf_names *names, Dwarf_Die *die)
{
    Dwarf_Die type;
    if (dwarf_copy_follow(names->copy, die, DW_AT_type, &type))
        put_entry(names, &type);
    else
        put(names, dwarf_hasattr(die, DW_AT_type) ? "?" : "void");
}

static void put_parameter_list(struct dwarf_names *names, Dwarf_Die *list, size_t start)
{
    DWARF_CHILDREN_EACH (child, list) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_formal_parameter_pack && names->parts_left) {
            names->parts_left--;
            put_parameter_list(names, &child, start);
        } else if (tag == DW_TAG_unspecified_parameters) {
            put(names, names->text.count > start ? ", ..." : "...");
        } else if (tag == DW_TAG_formal_parameter && !dwarf_hasattr(&child, DW_AT_artificial)) {
            put(names, names->text.count > start ? ", " : "");
            put_type_of(names, &child);
        }
    }
}

static void put_parameters(struct dwarf_names *names, Dwarf_Die *function)
{
    put(names, "(");
    put_parameter_list(names, function, names->text.count);
    put(names, ")");
}

static void put_argument_list(struct dwarf_names *names, Dwarf_Die *list, size_t start)
{
    DWARF_CHILDREN_EACH (child, list) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_GNU_template_parameter_pack && names->parts_left) {
            names->parts_left--;
            put_argument_list(names, &child, start);
        }
        if (tag != DW_TAG_template_type_parameter && tag != DW_TAG_template_value_parameter)
            continue;
        put(names, names->text.count > start ? ", " : "<");
        Dwarf_Attribute value;
        Dwarf_Sword number;
        if (tag == DW_TAG_template_type_parameter) {
            put_type_of(names, &child);
        } else if (dwarf_formsdata(dwarf_attr(&child, DW_AT_const_value, &value), &number) == 0) {
            AUTO_FREE char *digits = format_string("%lld", (long long)number);
            put(names, digits);
        } else {
            put(names, "?");
        }
    }
}

/* With -gsimple-template-names, clang leaves them out of a class's name. */
static void put_template_arguments(struct dwarf_names *names, Dwarf_Die *class)
{
    size_t start = names->text.count;
    if (dwarf_tag(class) != DW_TAG_namespace)
        put_argument_list(names, class, start);
    put(names, names->text.count > start ? ">" : "");
}

static const char *unnamed(Dwarf_Die *die)
{
    /* The entry has a name, but it is in a shared DWARF file or a type unit that was not found. */
    if (dwarf_hasattr(die, DW_AT_name) || dwarf_hasattr(die, DW_AT_signature))
        return "?";
    if (dwarf_tag(die) == DW_TAG_namespace)
        return "(anonymous namespace)";
    DWARF_CHILDREN_EACH (child, die)
        if (starts_with(string_of(&child, DW_AT_name), "operator()"))
            return "{lambda}";
    return "{unnamed type}";
}

/* Ask for the type's parent first, which indexes its unit. A typedef in another scope is a mere
 * alias, as std::remove_reference<T>::type is of a closure. */
static const char *typedef_name(const struct dwarf_names *names, Dwarf_Die *type)
{
    uint32_t number = map_get(&names->typedef_by_entry, (uintptr_t)type->addr);
    Dwarf_Die *alias = number ? &names->parents.items[number - 1] : NULL;
    bool is_beside = alias && map_get(&names->parent_by_entry, (uintptr_t)alias->addr) ==
                                  map_get(&names->parent_by_entry, (uintptr_t)type->addr);
    return is_beside ? dwarf_own_name(alias) : NULL;
}

/* Null if there is no symbol, or if DWARF's own name says more than one that stays mangled. */
static const char *demangled_name(struct dwarf_names *names, const struct declaration *declaration)
{
    if (!declaration->linkage_name)
        return NULL;
    const char *name = demangler_name(&names->demangler, declaration->linkage_name);
    return is_still_mangled(name) && declaration->name ? NULL : name;
}

static void put_scoped(struct dwarf_names *names, Dwarf_Die *die)
{
    struct declaration declaration = declaration_of(names, die);
    /* With -fdebug-types-section, clang leaves only a nameless stub of a class. */
    if (!declaration.name && dwarf_copy_follow(names->copy, die, DW_AT_signature, &declaration.die))
        declaration = declaration_of(names, &declaration.die);
    bool is_function = dwarf_tag(&declaration.die) == DW_TAG_subprogram;
    const char *demangled = is_function ? demangled_name(names, &declaration) : NULL;
    if (demangled) {
        put(names, demangled);
        return;
    }
    Dwarf_Die parent;
    bool has_parent = dwarf_names_parent(names, &declaration.die, &parent);
    if (has_parent) {
        put_entry(names, &parent);
        put(names, "::");
    }
    put(names, declaration.name ?: typedef_name(names, &declaration.die) ?: unnamed(&declaration.die));
    if (!is_function && declaration.name && !strchr(declaration.name, '<') &&
        dwarf_language(&declaration.die) == LANGUAGE_CXX)
        put_template_arguments(names, &declaration.die);
    bool has_c_linkage = !has_parent && dwarf_hasattr(&declaration.die, DW_AT_external);
    if (is_function && !has_c_linkage)
        put_parameters(names, &declaration.parameters);
}

static const char *base_type_name(Dwarf_Die *type)
{
    static const struct {
        const char *gcc, *usual;
    } spellings[] = {
        {"short int", "short"},         {"short unsigned int", "unsigned short"},
        {"long int", "long"},           {"long unsigned int", "unsigned long"},
        {"long long int", "long long"}, {"long long unsigned int", "unsigned long long"},
    };
    const char *name = string_of(type, DW_AT_name) ?: "?";
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        if (strcmp(name, spellings[i].gcc) == 0)
            return spellings[i].usual;
    return name;
}

/* Spells types as the demangler does, qualifiers last and typedefs resolved. */
static void put_entry(struct dwarf_names *names, Dwarf_Die *die)
{
    static const struct {
        int tag;
        const char *suffix;
    } modifiers[] = {
        {DW_TAG_pointer_type, "*"},
        {DW_TAG_reference_type, "&"},
        {DW_TAG_rvalue_reference_type, "&&"},
        {DW_TAG_const_type, " const"},
        {DW_TAG_volatile_type, " volatile"},
        {DW_TAG_array_type, "[]"},
        {DW_TAG_ptr_to_member_type, " ::*"},
        {DW_TAG_restrict_type, ""},
        {DW_TAG_typedef, ""},
    };
    if (!names->parts_left) {
        put(names, "?");
        return;
    }
    names->parts_left--;
    int tag = dwarf_tag(die);
    for (size_t i = 0; i < COUNT_OF(modifiers); i++) {
        if (tag == modifiers[i].tag) {
            put_type_of(names, die);
            put(names, modifiers[i].suffix);
            return;
        }
    }
    if (tag == DW_TAG_subroutine_type) {
        put_type_of(names, die);
        put_parameters(names, die);
    } else if (tag == DW_TAG_base_type) {
        put(names, base_type_name(die));
    } else {
        put_scoped(names, die);
    }
}

/* C has no scopes, and says what kind of type a tag names. */
static void put_c_type(struct dwarf_names *names, Dwarf_Die *type)
{
    int tag = dwarf_tag(type);
    const char *name = dwarf_own_name(type);
    if (name) {
        put(names, tag == DW_TAG_union_type         ? "union "
                   : tag == DW_TAG_enumeration_type ? "enum "
                                                    : "struct ");
    } else {
        dwarf_names_parent(names, type, &(Dwarf_Die){0});
        name = typedef_name(names, type) ?: unnamed(type);
    }
    put(names, name);
}

/* The name that `put_name` gives an entry. It is put together once, and known by `identity`. */
static const char *compose(struct dwarf_names *names, Dwarf_Die *die, const Dwarf_Die *identity,
                           void (*put_name)(struct dwarf_names *, Dwarf_Die *))
{
    char **name =
        array_keyed(&names->composed, &names->composed_by_entry, (uintptr_t)identity->addr);
    if (!*name) {
        names->text.count = 0;
        names->parts_left = MOST_PARTS_OF_A_NAME;
        put_name(names, die);
        array_push(&names->text, '\0');
        *name = must_exist(strdup(names->text.items));
    }
    return *name;
}

const char *dwarf_names_type(struct dwarf_names *names, Dwarf_Die *type)
{
    bool is_c = is_scope(dwarf_tag(type)) && dwarf_names_language(names, type) == LANGUAGE_C;
    return compose(names, type, type, is_c ? put_c_type : put_entry);
}

const char *dwarf_names_function(struct dwarf_names *names, Dwarf_Die *function)
{
    struct declaration declaration = declaration_of(names, function);
    const char *demangled = demangled_name(names, &declaration);
    if (demangled)
        return demangled;
    if (!declaration.name ||
        (dwarf_language(&declaration.die) ?: dwarf_language(function)) != LANGUAGE_CXX)
        return declaration.name;
    return compose(names, function, &declaration.die, put_scoped);
}

const char *dwarf_names_symbol(struct dwarf_names *names, Dwarf_Die *function)
{
    struct declaration declaration = declaration_of(names, function);
    return declaration.linkage_name ?: declaration.name;
}
