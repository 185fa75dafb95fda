// Heaps for the options that choose when to take a checkpoint.
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <map>
#include <string>
#include <thread>
#include <vector>

#include "cases.h"

namespace
{

constexpr size_t mib = size_t{1} << 20;

void *blocks[100000];

void fill(size_t first, size_t end, size_t size)
{
    for (size_t i = first; i < end; i++) {
        errno = EDOM;
        blocks[i] = malloc(size);
        REQUIRE(errno == EDOM);
    }
}

void empty(size_t first, size_t end)
{
    for (size_t i = first; i < end; i++)
        free(blocks[i]);
}

// Twice to the same height.
void rises()
{
    free(malloc(505)); // It has the same usable size as those below.
    for (int round = 0; round < 2; round++) {
        fill(0, 64000, 520);
        empty(0, 64000);
    }
}

void resized()
{
    for (size_t size = 1000; size < 40 * mib; size += 100000)
        blocks[0] = realloc(blocks[0], size);
    free(blocks[0]);
}

// The heap is large only from one call to the next.
void flash()
{
    fill(0, 1, 100 * mib);
    empty(0, 1);
}

// One thread frees what another has allocated, so the heap stays small.
void handed_over()
{
    for (int round = 0; round < 100; round++) {
        fill(0, 500, 1000);
        std::thread(empty, 0, 500).join();
    }
}

void rises_in_threads()
{
    std::vector<std::thread> threads;
    for (size_t i = 0; i < 4; i++)
        threads.emplace_back(fill, i * 25000, (i + 1) * 25000, 520);
    for (std::thread &thread : threads)
        thread.join();
    empty(0, 100000);
}

void rises_in_a_child()
{
    fill(0, 10000, 520);
    if (fork() == 0) {
        fill(10000, 64000, 520);
        _exit(0);
    }
    wait(nullptr);
}

std::map<int, std::string> global_cache;

void fill_caches()
{
    static std::vector<char> static_cache(2 * mib);
    thread_local std::vector<char> thread_cache(4 * mib);
    global_cache[1].assign(mib, 'x');
}

void returns()
{
    fill_caches();
}

void exits()
{
    fill_caches();
    exit(7);
}

void exits_in_a_thread()
{
    std::thread(exits).join();
}

void rises_and_waits()
{
    fill(0, 1, 100 * mib);
    usleep(700000);
    raise(SIGKILL);
}

// A checkpoint's signal must not end this sleep early.
void sleeps()
{
    fill(0, 10, 100);
    REQUIRE(usleep(800000) == 0);
}

} // namespace

MAIN(CASE(rises), CASE(resized), CASE(flash), CASE(handed_over), CASE(rises_in_threads),
     CASE(rises_in_a_child), CASE(returns), CASE(exits), CASE(exits_in_a_thread),
     CASE(rises_and_waits), CASE(sleeps))
