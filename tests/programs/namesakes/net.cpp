/* Two static functions of one name, and blocks of which none is live at the peak. */
#include <cstdlib>

#include "kept.h"

static void *volatile buffer;

static void init()
{
    buffer = malloc(100000);
    keep<char>(40000);
}

namespace shop::inventory::replenishment
{
void probe_every_warehouse(const std::vector<std::vector<unsigned long>> &)
{
    for (int i = 0; i < 50; i++)
        free(buffer = malloc(24));
}
} // namespace shop::inventory::replenishment

int main()
{
    shop::inventory::replenishment::probe_every_warehouse({});
    init();
    start_disk();
}
