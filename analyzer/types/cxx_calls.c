/* The functions of libstdc++ and libc++ that allocate, and what each allocates.
 *
 * An allocator knows only the element, and its caller what the array is for. So the functions that
 * a call is in are asked from the innermost outwards, until one has the last word. */
#include <dwarf.h>

#include "base/text.h"
#include "types/cxx_parts.h"
#include "types/library.h"

enum {
    /* Damaged DWARF may refer in circles. */
    SEARCH_STEPS_MAX = 256
};

enum product {
    PLUMBING,     /* it knows no type, and passes the block on */
    ALLOCATOR,    /* a part, or an array whose caller may know more */
    TRAITS,       /* the same, on behalf of any allocator */
    OBJECT,       /* what `new` makes of the subject, which may be an array */
    CHARACTERS,   /* a string's buffer; the subject is the string's class */
    ARRAY_OF,     /* an array of the subject */
    VECTOR,       /* these four are the buffers and tables of cxx_parts.h */
    BUCKETS,      /* */
    DEQUE_MAP,    /* */
    DEQUE_BUFFER, /* */
    SPLIT_BUFFER, /* libc++'s room to grow: a vector's buffer, or a deque's map */
    DESCRIBED,    /* precompiled code's own object; `subject` describes it */
};

static const struct function {
    const char *stems;
    enum product product;
    /* The way to the type, for cxx_follow; and another for a function that has only a name. Without
     * the second, the row needs DWARF: other allocations may have been inlined into the function.
     */
    const char *subject, *by_name;
    const char *allocator; /* the way to it, if it may be other than std::allocator */
} functions[] = {
    {"std::__libcpp_operator_new std::__libcpp_allocate std::__libcpp_aligned_alloc", PLUMBING,
     .subject = NULL},
    {"std::pmr::memory_resource::allocate", PLUMBING, .subject = NULL},

    {"std::__new_allocator::allocate __gnu_cxx::new_allocator::allocate", ALLOCATOR, .subject = "r",
     .by_name = "c0"},
    {"std::allocator::allocate", ALLOCATOR, .subject = "r", .by_name = "c0"},
    {"std::allocator::allocate_at_least", ALLOCATOR, .subject = "c0", .by_name = "c0"},
    {"std::pmr::polymorphic_allocator::allocate", TRAITS, .subject = "r", .by_name = "c0",
     .allocator = "c"},
    {"std::allocator_traits::allocate", TRAITS, .subject = "r", .by_name = "c00",
     .allocator = "c0"},
    {"std::allocator_traits::allocate_at_least", TRAITS, .subject = "c00", .by_name = "c00",
     .allocator = "c0"},
    {"std::__allocate_at_least", TRAITS, .subject = "00", .by_name = "00", .allocator = "0"},

    {"std::_Vector_base::_M_allocate", VECTOR, .subject = "c0", .by_name = "c0", .allocator = "c1"},
    {"std::_Bvector_base::_M_allocate", VECTOR, .subject = "c00", .by_name = "c00",
     .allocator = "c0"},
    {"std::vector::__vallocate", VECTOR, .subject = "c0", .by_name = "c0", .allocator = "c1"},
    {"std::__split_buffer::__split_buffer", SPLIT_BUFFER, .subject = "c0", .by_name = "c0"},
    {"std::__valarray_get_storage", ARRAY_OF, .subject = "0", .by_name = "0"},

    {"std::_Deque_base::_M_allocate_node", DEQUE_BUFFER, .subject = "c0", .by_name = "c0",
     .allocator = "c1"},
    {"std::_Deque_base::_M_allocate_map", DEQUE_MAP, .subject = "c0", .by_name = "c0",
     .allocator = "c1"},
    {"std::deque::__add_back_capacity std::deque::__add_front_capacity", DEQUE_BUFFER,
     .subject = "c0", .allocator = "c1"},
    {"std::__split_buffer::push_* std::__split_buffer::emplace_*", DEQUE_MAP, .subject = "c0*"},

    {"std::__detail::_Hashtable_alloc::_M_allocate_buckets", BUCKETS, .subject = "c000",
     .by_name = "c000", .allocator = "c0"},
    {"std::__hash_table::__rehash std::__hash_table::__do_rehash", BUCKETS, .subject = "c0",
     .by_name = "c0", .allocator = "c3"},

    {"std::make_unique std::make_unique_for_overwrite", OBJECT, .subject = "0"},
    {"std::_Function_base::_Base_manager::_M_create "
     "std::_Function_base::_Base_manager::_M_init_functor "
     "std::_Function_base::_Base_manager::_M_clone",
     OBJECT, .subject = "c0"},
    {"std::any::_Manager_external::_S_create std::any::_Manager_external::_S_manage", OBJECT,
     .subject = "c0"},
    {"std::__any_imp::_LargeHandler::__create", OBJECT, .subject = "c0"},

    {"std::basic_string::_Rep::_S_create std::string::_Rep::_S_create", DESCRIBED,
     .subject = "reference-counted std::string"},
    {"std::basic_string::*", CHARACTERS, .subject = "c", .by_name = "c", .allocator = "c2"},
    {"std::operator+", CHARACTERS, .subject = "", .by_name = "", .allocator = "2"},
    {"std::basic_filebuf::_M_allocate_internal_buffer std::basic_filebuf::setbuf", ARRAY_OF,
     .subject = "c0", .by_name = "c0"},
    {"std::basic_stringbuf::overflow std::basic_stringbuf::str", CHARACTERS, .subject = "c",
     .by_name = "c", .allocator = "c2"},
    {"__cxa_allocate_exception __cxa_allocate_dependent_exception", DESCRIBED,
     .subject = "thrown exception"},
    {"__cxa_thread_atexit __cxa_thread_atexit_impl", DESCRIBED,
     .subject = "destructor of a thread_local"},
    {"std::runtime_error::runtime_error std::logic_error::logic_error", DESCRIBED,
     .subject = "message of an exception"},
    {"std::locale::* std::numpunct::_M_initialize_numpunct "
     "std::moneypunct::_M_initialize_moneypunct std::__timepunct::_M_initialize_timepunct",
     DESCRIBED, .subject = "std::locale data"},
    {"std::__thread_struct::__thread_struct", DESCRIBED, .subject = "std::thread state"},
};

static const struct function *function_named(const char *name)
{
    if (!name ||
        !(strstr(name, "std::") || strstr(name, "__gnu_cxx::") || starts_with(name, "__cxa")))
        return NULL;
    struct cxx_stem stem = cxx_function_stem(name);
    for (const struct function *row = functions; row < functions + COUNT_OF(functions); row++)
        if (cxx_stem_is(&stem, row->stems))
            return row;
    return NULL;
}

static bool has_destructor(struct type_reader *reader, struct cxx_entity class, unsigned *steps)
{
    if (!class.die.addr || dwarf_tag(&class.die) == DW_TAG_pointer_type)
        return false;
    /* clang only declares a class whose constructor or vtable is in another unit. */
    bool found = dwarf_hasattr(&class.die, DW_AT_declaration);
    DWARF_CHILDREN_EACH (child, &class.die) {
        int tag = dwarf_tag(&child);
        if (tag == DW_TAG_subprogram)
            found |=
                starts_with(dwarf_own_name(&child), "~") && !dwarf_hasattr(&child, DW_AT_defaulted);
        else if ((tag == DW_TAG_member || tag == DW_TAG_inheritance) && !found &&
                 !dwarf_hasattr(&child, DW_AT_declaration) && ++*steps < SEARCH_STEPS_MAX)
            found = has_destructor(reader, cxx_type_of(reader, &child), steps);
    }
    return found;
}

/* At least a word's. DWARF gives only the alignment that the source asks for. */
static uint64_t alignment_of(struct type_reader *reader, struct type *class)
{
    uint64_t largest = POINTER_BYTES;
    cxx_subobjects subobjects = cxx_subobjects_of(class);
    array_push(&subobjects, {.type = class});
    ARRAY_EACH (subobject, &subobjects) {
        const struct type *type = subobject->type;
        Dwarf_Die die = type_definition(reader, type);
        Dwarf_Attribute attribute;
        uint64_t alignment = type->kind == TYPE_SCALAR ? type->size : 0;
        if (die.addr && dwarf_attr(&die, DW_AT_alignment, &attribute))
            dwarf_formudata(&attribute, &alignment);
        raise_to(&largest, alignment);
    }
    array_free(&subobjects);
    return largest;
}

/* DWARF only hints at whether the elements have to be destroyed. */
struct type *cxx_array_with_length(struct type_reader *reader, struct type *element)
{
    struct cxx_entity class = {element->name, type_definition(reader, element)};
    if (element->kind == TYPE_SCALAR || !has_destructor(reader, class, &(unsigned){0}))
        return NULL;
    AUTO_FREE char *name = format_string("array of %s", element->name);
    struct member elements = {.offset = alignment_of(reader, element),
                              .type = type_make_array(reader, element, 0)};
    return type_make_struct(reader, name, elements.offset, 0, &elements, 1);
}

static struct type *new_object(struct type_reader *reader, struct cxx_entity subject)
{
    struct type *type = cxx_read(reader, subject);
    /* Elements of one word line up whether the length is there or not. */
    if (!type || type->kind != TYPE_ARRAY || type->target->size <= POINTER_BYTES)
        return type;
    return cxx_array_with_length(reader, type->target) ?: type;
}

/* A string's class, a stream's buffer and operator+ all take the character, its traits and the
 * allocator. */
static struct type *characters(struct type_reader *reader, struct cxx_entity subject)
{
    if (!cxx_type_is(cxx_follow(reader, subject, "1").name, "std::char_traits"))
        return NULL;
    return type_make_array(reader, cxx_read(reader, cxx_follow(reader, subject, "0")), 0);
}

/* What is known after some of a call's functions. */
struct finding {
    struct type *type;
    struct type *second; /* see CALL_PICKS_SECOND */
    const struct function *by;
    bool is_open;             /* the caller may know more */
    bool has_other_allocator; /* than std::allocator; it may cut arrays out of a larger block */
};

static struct finding make(struct type_reader *reader, const struct function *row,
                           struct cxx_entity subject, const struct finding *inner)
{
    struct finding found = {.by = row};
    bool is_part = cxx_is_part(subject.name);
    switch (row->product) {
    case ALLOCATOR:
    case TRAITS:
        found.type = cxx_read(reader, subject);
        found.type = is_part ? found.type : type_make_array(reader, found.type, 0);
        found.is_open = !is_part || row->product == ALLOCATOR;
        break;
    case SPLIT_BUFFER:
        found.type = type_make_array(reader, cxx_read(reader, subject), 0);
        found.is_open = subject.name && subject.name[strlen(subject.name) - 1] == '*';
        break;
    case DEQUE_BUFFER:
        found.type = inner->by && inner->by->product == SPLIT_BUFFER
                         ? cxx_deque_map(reader, subject)
                         : cxx_deque_buffer(reader, subject);
        found.second = inner->by ? NULL : cxx_deque_map(reader, subject);
        break;
    case DEQUE_MAP:
        found.type = cxx_deque_map(reader, subject);
        break;
    case BUCKETS:
        found.type = cxx_buckets(reader, subject);
        break;
    case VECTOR:
        found.type = cxx_vector_buffer(reader, subject);
        break;
    case ARRAY_OF:
        found.type = type_make_array(reader, cxx_read(reader, subject), 0);
        break;
    case CHARACTERS:
        found.type = characters(reader, subject);
        break;
    case OBJECT:
        found.type = new_object(reader, subject);
        break;
    case PLUMBING:
    case DESCRIBED:
        break;
    }
    return found;
}

static bool has_other_allocator(struct type_reader *reader, const struct function *row,
                                struct cxx_entity function)
{
    return row->allocator &&
           !cxx_type_is(cxx_follow(reader, function, row->allocator).name, "std::allocator");
}

/* Its `by` is null if the row does not hold for this function. */
static struct finding ask(struct type_reader *reader, const struct function *row,
                          struct cxx_entity function, const struct finding *inner)
{
    if (row->product == PLUMBING)
        return (struct finding){.by = row, .is_open = true};
    if (row->product == DESCRIBED)
        return (struct finding){type_make_opaque(reader, row->subject), .by = row};

    struct cxx_entity subject = {0};
    if (function.die.addr)
        subject = cxx_follow(reader, function, row->subject);
    if (!subject.name && row->by_name)
        subject = cxx_follow(reader, function, row->by_name);
    if (!subject.name)
        return (struct finding){0};
    struct finding found = make(reader, row, subject, inner);
    found.has_other_allocator =
        inner->has_other_allocator || has_other_allocator(reader, row, function);
    return found.type ? found : (struct finding){0};
}

static struct cxx_entity function_at(const struct debug_frames *frames, size_t index)
{
    struct cxx_entity function = {.name = frames->locations.items[index].function};
    if (index < frames->scopes.count)
        function.die = frames->scopes.items[index];
    return function;
}

size_t cxx_inlined_allocator(struct type_reader *reader, const struct debug_frames *frames)
{
    for (size_t i = 0; i < MIN(frames->scopes.count, frames->locations.count); i++) {
        struct cxx_entity function = function_at(frames, i);
        const struct function *row = function_named(function.name);
        if (row && (row->product == PLUMBING ||
                    (row->product == TRAITS && has_other_allocator(reader, row, function))))
            return i;
        if (row)
            break;
    }
    return 0;
}

bool cxx_call_evidence(struct type_reader *reader, const struct debug_frames *frames, size_t first,
                       struct call_evidence *evidence)
{
    struct finding found = {.is_open = true};
    size_t asked = first;
    for (; asked < frames->locations.count && found.is_open; asked++) {
        struct cxx_entity function = function_at(frames, asked);
        const struct function *row = function_named(function.name);
        struct finding next = row ? ask(reader, row, function, &found) : (struct finding){0};
        if (!next.by)
            break;
        found = next;
    }
    bool is_open = found.is_open && asked == frames->locations.count;
    if (!found.type) {
        evidence->flags = is_open ? CALL_PASSES_ON | CALL_OF_LIBRARY : 0;
        return found.by && is_open;
    }
    evidence->flags = CALL_CERTAIN | CALL_OF_LIBRARY | (is_open ? CALL_MAY_BE_MERGED : 0);
    if (is_open && found.by->product == SPLIT_BUFFER)
        evidence->flags |= CALL_PICKS_SECOND;
    /* An optimizer merges the library's functions too, such as all that allocate buckets. */
    if (!found.type->size && found.by->product != CHARACTERS && frames->locations.count > 1 &&
        starts_with(cxx_function_stem(array_last(&frames->locations)->function).text, "std::"))
        evidence->flags |= CALL_MAY_BE_RETYPED;
    /* A node has to fit exactly, which a larger block does not. */
    if (found.has_other_allocator && !found.type->size)
        evidence->flags |= CALL_UNLESS_CUT_UP;
    evidence->types[0] = found.type;
    evidence->types[1] = found.second;
    return true;
}
