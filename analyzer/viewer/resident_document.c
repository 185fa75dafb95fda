#include "viewer/page.h"

json_object *resident_document(const struct page_source *source)
{
    (void)source;
    return json_new_object();
}
