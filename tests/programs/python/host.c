/* usage: host LIBPYTHON ARGUMENT...
 * Is python, with an interpreter that it loads itself. */
#include <dlfcn.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_GLOBAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    int (*python)(int, char **) = (int (*)(int, char **))dlsym(library, "Py_BytesMain");
    return python(argc - 2, argv + 2);
}
