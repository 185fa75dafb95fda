/* usage: loader_host CASE PLUGIN
 * Uses the dynamic loader in ways that a tracer can break. PLUGIN is loader_plugin.c. */
#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "expect.h"

enum {
    ROUNDS = 150,
    LOADERS = 2
};

static const char *plugin_name;
static atomic_int loading = LOADERS;
static long callbacks;

static void *load(int flags)
{
    void *plugin = dlopen(plugin_name, RTLD_NOW | flags);
    EXPECT(plugin);
    return plugin;
}

static void load_once(void)
{
    void *(*make)(size_t) = dlsym(load(0), "plugin_make");
    free(make(100));
}

static void *load_often(void *unused)
{
    for (int i = 0; i < ROUNDS; i++) {
        void *plugin = load(0);
        void *(*make)(size_t) = dlsym(plugin, "plugin_make");
        free(make(100));
        EXPECT(dlclose(plugin) == 0);
    }
    loading--;
    return unused;
}

static int allocate_in_callback(struct dl_phdr_info *module, size_t size, void *context)
{
    (void)module;
    (void)size;
    (void)context;
    free(malloc(10));
    callbacks++;
    return 0;
}

static void iterate_while_loading(void)
{
    pthread_t threads[LOADERS];
    for (int i = 0; i < LOADERS; i++)
        EXPECT(pthread_create(&threads[i], NULL, load_often, NULL) == 0);
    do {
        dl_iterate_phdr(allocate_in_callback, NULL);
        sched_yield();
    } while (loading);
    for (int i = 0; i < LOADERS; i++)
        pthread_join(threads[i], NULL);
    SAY("%ld\n", callbacks);
}

/* Five blocks come from the plugin and three go to it, and each of those is handed out again. */
static void trade_blocks(void)
{
    void *plugin = load(RTLD_DEEPBIND);
    void *(*make)(size_t) = dlsym(plugin, "plugin_make");
    void (*drop)(void *) = dlsym(plugin, "plugin_drop");
    for (int i = 0; i < 4; i++)
        free(make(100));
    char *adopted = realloc(memset(make(100), 'x', 100), 5000);
    EXPECT(adopted[99] == 'x');
    free(adopted);
    for (int i = 0; i < 3; i++)
        drop(malloc(200));
    free(malloc(200));
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    plugin_name = argv[2];
    if (strcmp(argv[1], "iterate") == 0)
        iterate_while_loading();
    else if (strcmp(argv[1], "deepbind") == 0)
        trade_blocks();
    else
        load_once();
    return 0;
}
