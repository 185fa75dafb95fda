#include "types/library.h"

bool cxx_adapt_type(struct type_reader *reader, Dwarf_Die *die, struct type *type)
{
    (void)reader, (void)die, (void)type;
    return false;
}
