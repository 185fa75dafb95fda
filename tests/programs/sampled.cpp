// usage: sampled patterns|threads|forks|failures|crowd
//
// Allocates in ways that could skew a sample. For each kind of block it prints a line: the name of
// its function, phase and owner, a size, how many it made, and how many of those it still holds.
#include <heapsake.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>

enum {
    COUNT = 400000,
    THREADS = 4,
    CHILDREN = 12
};

static void *blocks[COUNT];

static void expect(bool holds)
{
    if (!holds)
        _exit(99);
}

static void tell(const char *name, size_t size, int made, int held)
{
    char line[100];
    int length = snprintf(line, sizeof line, "%s %zu %d %d\n", name, size, made, held);
    expect(write(STDOUT_FILENO, line, length) == length);
}

static void part(const char *name, void (*body)())
{
    heapsake_phase_begin(name);
    heapsake_owner_push(name);
    body();
    heapsake_owner_pop();
    heapsake_phase_end();
}

static void churn(const char *name, size_t size, int count)
{
    for (int i = 0; i < count; i++)
        free(malloc(size));
    tell(name, size, count, 0);
}

extern "C" {
static void empty()
{
    churn(__func__, 0, 20 * COUNT);
}

static void tiny()
{
    churn(__func__, 3, 10 * COUNT);
}

static void huge()
{
    churn(__func__, 1 << 20, 100);
}

// Each round is as long as the mean gap between samples, which a fixed gap would lock on to.
static void periodic()
{
    for (int i = 0; i < COUNT; i++) {
        free(malloc(7));
        free(calloc(5, 11));
    }
    tell(__func__, 7, COUNT, 0);
    tell(__func__, 55, COUNT, 0);
}

static void resized()
{
    for (int i = 0; i < COUNT; i++) {
        char *block = static_cast<char *>(malloc(20));
        *block = static_cast<char>(i);
        block = static_cast<char *>(realloc(block, 90));
        expect(i % 16 || !realloc(block, size_t{1} << 62));
        block = static_cast<char *>(realloc(block, 40));
        expect(*block == static_cast<char>(i));
        if (i % 2)
            free(block);
    }
    tell(__func__, 20, COUNT, 0);
    tell(__func__, 90, COUNT, 0);
    tell(__func__, 40, COUNT, COUNT / 2);
}

static void objects()
{
    for (int i = 0; i < COUNT; i++) {
        char *block = new char[48];
        if (i % 2)
            delete[] block;
        operator delete (operator new (64, std::align_val_t{64}), std::align_val_t{64});
    }
    tell(__func__, 48, COUNT, COUNT / 2);
    tell(__func__, 64, COUNT, 0);
}

static void failures()
{
    for (int i = 0; i < COUNT; i++) {
        void *block;
        expect(posix_memalign(&block, 3, 64) != 0);
        free(malloc(30));
    }
    tell(__func__, 30, COUNT, 0);
}

static void *shared(void *first)
{
    heapsake_owner_push(__func__);
    for (int i = 0; i < COUNT / THREADS; i++)
        static_cast<void **>(first)[i] = malloc(50);
    return nullptr;
}

static void crowd()
{
    for (void *&block : blocks)
        block = malloc(24);
    for (void *&block : blocks)
        block = realloc(block, 40);
    for (void *block : blocks)
        free(block);
    tell(__func__, 24, COUNT, 0);
    tell(__func__, 40, COUNT, 0);
}

static void child()
{
    churn(__func__, 40, COUNT / 10);
}
}

static void *release(void *first)
{
    for (int i = 0; i < COUNT / THREADS; i++)
        free(static_cast<void **>(first)[i]);
    return nullptr;
}

static void on_threads(void *(*body)(void *))
{
    pthread_t threads[THREADS];
    for (size_t i = 0; i < THREADS; i++)
        expect(!pthread_create(&threads[i], nullptr, body, blocks + i * (COUNT / THREADS)));
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
}

static void forks()
{
    heapsake_owner_push("parent");
    for (int i = 0; i < 1000; i++)
        blocks[i] = malloc(100);
    heapsake_owner_pop();
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            part("child", child);
            release(blocks);
            _exit(0);
        }
        wait(nullptr);
    }
}

int main(int argc, char **argv)
{
    const char *way = argc > 1 ? argv[1] : "";
    if (!strcmp(way, "patterns")) {
        part("empty", empty);
        part("tiny", tiny);
        part("huge", huge);
        part("periodic", periodic);
        part("resized", resized);
        part("objects", objects);
    } else if (!strcmp(way, "threads")) {
        on_threads(shared);
        on_threads(release);
        tell("shared", 50, COUNT, 0);
    } else if (!strcmp(way, "forks")) {
        forks();
    } else if (!strcmp(way, "failures")) {
        part("failures", failures);
    } else {
        part("crowd", crowd);
    }
    return 0;
}
