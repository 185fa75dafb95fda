// usage: busy PLUGIN
// A threaded service that checks its own results. It also starts threads, loads a library, forks
// and takes signals all the time. It answers each line once every thread has made progress.
// After the line "allow EINTR", and until the next answer, one epoll_wait may be interrupted.
#include <dlfcn.h>
#include <sys/epoll.h>
#include <sys/time.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <deque>
#include <functional>
#include <iostream>
#include <map>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "../hazards/expect.h"

namespace
{

using Table = std::map<int, std::shared_ptr<std::string>>;

constexpr int ENTRIES = 200;
std::mutex lock;
std::condition_variable changed;
std::deque<Table> tables;
const char *plugin_path;
std::atomic<bool> allows_eintr;

void rest(int microseconds)
{
    std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}

void produce()
{
    Table table;
    for (int i = 0; i < ENTRIES; i++)
        table[i] = std::make_shared<std::string>(i, 'a' + i % 26);
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [] { return tables.size() < 4; });
    tables.push_back(std::move(table));
    changed.notify_all();
}

void consume()
{
    std::unique_lock<std::mutex> held(lock);
    changed.wait(held, [] { return !tables.empty(); });
    Table table = std::move(tables.front());
    tables.pop_front();
    changed.notify_all();
    held.unlock();
    EXPECT(table.size() == ENTRIES);
    for (const auto &[key, text] : table)
        EXPECT(*text == std::string(key, 'a' + key % 26));
    try {
        throw std::runtime_error(*table.rbegin()->second);
    } catch (const std::runtime_error &) {
        rest(100);
    }
}

void start_thread()
{
    std::thread([] { EXPECT(std::vector<int>(1000, 7).back() == 7); }).join();
    rest(1000);
}

void load_plugin()
{
    void *plugin = dlopen(plugin_path, RTLD_NOW);
    EXPECT(plugin);
    free(reinterpret_cast<void *(*)()>(dlsym(plugin, "plugin_allocate"))());
    EXPECT(dlclose(plugin) == 0);
    rest(1000);
}

void start_child()
{
    pid_t child = fork();
    if (!child)
        _exit(std::string(1000, 'c').size() != 1000);
    expect_exit(child, 0);
    rest(20000);
}

void wait_in_epoll()
{
    static int poller = epoll_create1(0);
    epoll_event event;
    int result = epoll_wait(poller, &event, 1, 5);
    EXPECT(result == 0 || (result == -1 && errno == EINTR && allows_eintr.exchange(false)));
}

void take_signal()
{
    static volatile sig_atomic_t count;
    signal(SIGUSR1, [](int) { count = 1; });
    count = 0;
    EXPECT(raise(SIGUSR1) == 0 && count == 1);
    rest(1000);
}

} // namespace

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    plugin_path = argv[1];
    // Or else the end of a child could interrupt another thread's wait, with no tracer too.
    sigset_t child;
    sigemptyset(&child);
    sigaddset(&child, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &child, nullptr);

    static void (*const jobs[])() = {produce,     produce,       consume,
                                     consume,     start_thread,  load_plugin,
                                     start_child, wait_in_epoll, take_signal};
    static std::atomic<long> rounds[std::size(jobs)];
    for (size_t i = 0; i < std::size(jobs); i++)
        std::thread([i] {
            for (;; rounds[i]++)
                jobs[i]();
        }).detach();
    std::string line;
    do {
        for (const auto &count : rounds)
            for (long before = count; count == before;)
                rest(200);
        allows_eintr = line == "allow EINTR";
        SAY("alive\n");
    } while (std::getline(std::cin, line));
    _exit(0);
}
