// Programs that run for a while, each with one known fault or with none. The first argument names
// one. They work in rounds with a pause between, as a service does between requests.
#include <chrono>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <random>
#include <set>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

#include "../scan/cases.h"

namespace
{

constexpr unsigned rounds = 200;
constexpr size_t kib = 1024, mib = 1024 * kib;

struct Entry {
    std::string text;
};

std::unique_ptr<Entry> make_entry(size_t size)
{
    auto entry = std::make_unique<Entry>();
    entry->text.assign(size, 'x');
    return entry;
}

template <class Work> void in_rounds(Work work)
{
    for (unsigned round = 0; round < rounds; round++) {
        work(round);
        std::this_thread::sleep_for(std::chrono::milliseconds(3));
    }
}

class BoundedCache
{
  public:
    explicit BoundedCache(size_t capacity) : capacity_(capacity)
    {
    }

    void put(unsigned key, std::unique_ptr<Entry> entry)
    {
        if (!entries_.count(key))
            order_.push_back(key);
        entries_[key] = std::move(entry);
        if (order_.size() > capacity_) {
            entries_.erase(order_.front());
            order_.pop_front();
        }
    }

  private:
    size_t capacity_;
    std::list<unsigned> order_;
    std::unordered_map<unsigned, std::unique_ptr<Entry>> entries_;
};

void fill_cache(size_t capacity)
{
    BoundedCache cache(capacity);
    std::minstd_rand random;
    unsigned key = 0;
    in_rounds([&](unsigned) {
        for (int i = 0; i < 50; i++)
            cache.put(key++, make_entry(100 + random() % 4000));
    });
}

// These have no fault.

void cache_that_fills_early()
{
    fill_cache(2000);
}

void cache_that_fills_halfway()
{
    fill_cache(5000);
}

void cache_of_few_keys()
{
    std::map<unsigned, std::string> cache;
    std::minstd_rand random;
    in_rounds([&](unsigned) {
        for (int i = 0; i < 100; i++)
            cache[random() % 4000].assign(2000, 'x');
    });
}

void table_loaded_once()
{
    std::vector<std::unique_ptr<Entry>> table(40000);
    for (auto &entry : table)
        entry = make_entry(1000);
    in_rounds([](unsigned) { make_entry(100); });
}

void batches()
{
    std::vector<std::unique_ptr<Entry>> batch;
    in_rounds([&](unsigned round) {
        for (int i = 0; i < 200; i++)
            batch.push_back(make_entry(4000));
        if (round % 40 == 39)
            batch.clear();
    });
}

void swinging_queue()
{
    std::deque<std::unique_ptr<Entry>> queue;
    std::minstd_rand random;
    in_rounds([&](unsigned) {
        const size_t length = 500 + random() % 1000;
        while (queue.size() < length)
            queue.push_back(make_entry(4000));
        while (queue.size() > length)
            queue.pop_front();
    });
}

void tables_loaded_in_steps()
{
    std::vector<std::vector<char>> tables;
    in_rounds([&](unsigned round) {
        if (round % 80 == 10)
            tables.emplace_back(4 * mib, 'x');
    });
}

void busy_workers()
{
    std::vector<std::thread> workers(4);
    for (std::thread &worker : workers)
        worker = std::thread(fill_cache, 500);
    for (std::thread &worker : workers)
        worker.join();
}

// These have one.

std::map<unsigned, std::unique_ptr<Entry>> sessions;

void global_cache()
{
    in_rounds([](unsigned round) { sessions[round] = make_entry(40 * kib); });
}

struct Page {
    std::string title, body;
};

// One line allocates both members, with one type.
void growth_in_one_member_of_two()
{
    std::deque<Page> pages;
    const Page blank{std::string(20, 'x'), std::string(20 * kib, 'x')};
    in_rounds([&](unsigned) { pages.push_back(blank); });
}

void growth_after_a_long_wait()
{
    std::this_thread::sleep_for(std::chrono::seconds(2));
    std::map<unsigned, std::unique_ptr<Entry>> replies;
    in_rounds([&](unsigned round) { replies[round] = make_entry(40 * kib); });
}

void growth_before_a_long_wait()
{
    global_cache();
    std::this_thread::sleep_for(std::chrono::seconds(1));
}

struct Log {
    std::vector<long> latencies;
};

void growing_vector()
{
    const auto log = std::make_unique<Log>();
    in_rounds([&](unsigned round) {
        for (int i = 0; i < 3500; i++)
            log->latencies.push_back(round);
    });
}

void growth_on_a_large_base()
{
    std::list<std::unique_ptr<Entry>> history;
    for (int i = 0; i < 500; i++)
        history.push_back(make_entry(20 * kib));
    in_rounds([&](unsigned) { history.push_back(make_entry(20 * kib)); });
}

struct Store {
    std::deque<std::unique_ptr<Entry>> recent;
    std::deque<std::unique_ptr<Entry>> archive;
};

// One call site fills both, and only the second grows.
void fill_store(const std::set<unsigned> &checkpoints)
{
    // It outlives main, since on a busy machine only the checkpoint at exit is sure to be taken.
    static Store *const store = new Store;
    in_rounds([&](unsigned round) {
        for (int i = 0; i < 40; i++)
            (i % 8 ? store->recent : store->archive).push_back(make_entry(8 * kib));
        while (store->recent.size() > 700)
            store->recent.pop_front();
        if (checkpoints.count(round))
            heapsake_checkpoint("round");
    });
}

void two_containers_of_one_site()
{
    fill_store({});
}

// The map of `recent` still points at nodes that it has freed, and `archive` comes to reuse one.
// So between the last two checkpoints, which are close, `recent` seems to gain.
void two_containers_seen_close_to_the_end()
{
    fill_store({56, 160});
}

// At the only checkpoint that sees them, `recent` has a 20th of what the site has made.
void two_containers_seen_once()
{
    struct Queues {
        std::vector<std::unique_ptr<Entry>> recent, archive;
    };
    const auto store = std::make_unique<Queues>();
    in_rounds([&](unsigned round) {
        for (int i = 0; i < 10; i++)
            (i % 2 ? store->recent : store->archive).push_back(make_entry(16 * kib));
        while (store->recent.size() > 12)
            store->recent.erase(store->recent.begin());
        if (round == 50)
            heapsake_checkpoint("round");
    });
}

NOINLINE void render_report()
{
    std::vector<std::unique_ptr<Entry>> rows(8000);
    for (auto &row : rows)
        row = make_entry(4 * kib);
}

void spike_of_many_blocks()
{
    const auto usual = make_entry(mib);
    in_rounds([](unsigned round) {
        if (round == 100)
            render_report();
    });
}

// It is never touched, so it lasts for microseconds.
NOINLINE void reserve_briefly()
{
    std::vector<char> scratch;
    scratch.reserve(256 * mib);
}

void spike_of_one_block()
{
    in_rounds([](unsigned round) {
        if (round == 100)
            reserve_briefly();
    });
}

NOINLINE size_t format_number(unsigned number)
{
    return std::string(40, static_cast<char>(number)).size();
}

void churn()
{
    for (unsigned i = 0; i < 100000; i++)
        format_number(i);
}

struct Job {
    std::vector<char> input;
};

NOINLINE void drop_job()
{
    (new Job)->input.resize(10 * kib); // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
}

void leak()
{
    in_rounds([](unsigned) { drop_job(); });
}

// It goes on until it is killed, and allocates nothing more.
void leak_and_wait()
{
    for (int i = 0; i < 100; i++)
        drop_job();
    puts("waiting");
    fflush(stdout);
    pause();
}

} // namespace

MAIN(CASE(cache_that_fills_early), CASE(cache_that_fills_halfway), CASE(cache_of_few_keys),
     CASE(table_loaded_once), CASE(batches), CASE(swinging_queue), CASE(tables_loaded_in_steps),
     CASE(busy_workers), CASE(global_cache), CASE(growth_in_one_member_of_two),
     CASE(growth_after_a_long_wait), CASE(growth_before_a_long_wait), CASE(growing_vector),
     CASE(growth_on_a_large_base), CASE(two_containers_of_one_site),
     CASE(two_containers_seen_close_to_the_end), CASE(two_containers_seen_once),
     CASE(spike_of_many_blocks), CASE(spike_of_one_block), CASE(churn), CASE(leak),
     CASE(leak_and_wait))
