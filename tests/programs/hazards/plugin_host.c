/* usage: plugin_host PLUGIN...
 * Loads, runs and unloads each in turn, and prints where it was. */
#include <dlfcn.h>

#include "expect.h"

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW);
        EXPECT(plugin);
        void (*run)(void) = dlsym(plugin, "plugin_run");
        run();
        EXPECT(dlclose(plugin) == 0);
        SAY("%p\n", (void *)run);
    }
    return 0;
}
