#include "variant.h"

#include <string.h>

#include "checked.h"

const struct variant *variant_find(const char *name)
{
    static const struct variant *const variants[] = {&variant_retaining, &variant_fixed};
    for (size_t i = 0; i < COUNT_OF(variants); i++)
        if (strcmp(variants[i]->name, name) == 0)
            return variants[i];
    return NULL;
}
