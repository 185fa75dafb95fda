// Programs that end with blocks that are unfreed, or are freed late, and have no leak.
#include <dlfcn.h>

#include <clocale>
#include <ctime>
#include <iostream>
#include <locale>
#include <stdexcept>
#include <thread>

#include "cases.h"

static void *open_library()
{
    void *library = dlopen(getenv("LIBRARY"), RTLD_NOW);
    REQUIRE(library);
    return library;
}

static void opened_library()
{
    open_library();
}

static void preloaded_library()
{
    REQUIRE(dlsym(RTLD_DEFAULT, "use_thread_local_data"));
}

static void runtime_buffers()
{
    time_t start = 0;
    REQUIRE(setlocale(LC_ALL, "C.UTF-8") && getchar() == EOF && !dlopen("/missing", RTLD_NOW));
    setenv("SOME_VARIABLE", "its value", 1);
    printf("%s %s", strerror(12345), ctime(&start));
    std::ios::sync_with_stdio(false);
    std::locale::global(std::locale("C.UTF-8"));
    try {
        throw std::runtime_error("an exception");
    } catch (const std::exception &error) {
        std::cout << error.what() << 1.5 << '\n';
    }
}

static void joined_threads()
{
    auto routine =
        reinterpret_cast<void *(*)(void *)>(dlsym(open_library(), "use_thread_local_data"));
    std::thread threads[3];
    for (auto &thread : threads)
        thread = std::thread(routine, nullptr);
    for (auto &thread : threads)
        thread.join();
}

static uintptr_t hidden;

// Streams are flushed after every exit handler, and so after the checkpoint.
static void free_when_flushed(ssize_t (*write)(void *, const char *, size_t))
{
    void **block = static_cast<void **>(malloc(1111));
    *block = nullptr;
    hidden = hide(block);
    fputc('x', fopencookie(nullptr, "w", {nullptr, write, nullptr, nullptr}));
}

static ssize_t free_block(void *, const char *, size_t size)
{
    free(reveal(hidden));
    return static_cast<ssize_t>(size);
}

static ssize_t replace_block(void *cookie, const char *bytes, size_t size)
{
    free_block(cookie, bytes, size);
    hidden = hide(malloc(1111));
    return static_cast<ssize_t>(size);
}

static void freed_after_the_checkpoint()
{
    free_when_flushed(free_block);
}

static void replaced_after_the_checkpoint()
{
    free_when_flushed(replace_block);
}

// This one does leak: the block that is freed late was all that held another.
static void orphaned_after_the_checkpoint()
{
    free_when_flushed(free_block);
    *static_cast<void **>(reveal(hidden)) = malloc(222);
}

MAIN(CASE(opened_library), CASE(preloaded_library), CASE(runtime_buffers), CASE(joined_threads),
     CASE(freed_after_the_checkpoint), CASE(replaced_after_the_checkpoint),
     CASE(orphaned_after_the_checkpoint))
