/* Opens each library in turn, which is vtables.cpp, and closes all but the last. Takes the
 * checkpoint "loaded" while each is open. */
#include <dlfcn.h>
#include <heapsake.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        void *library = dlopen(argv[i], RTLD_NOW);
        if (!library)
            return 1;
        ((void (*)(void))dlsym(library, "make_objects"))();
        heapsake_checkpoint("loaded");
        if (i + 1 < argc)
            dlclose(library);
    }
    return 0;
}
