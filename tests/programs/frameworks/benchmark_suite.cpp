/* Benchmarks of each shape, in a file that knows nothing of heapsake. An iteration of each
 * allocates one block of 100 bytes, unless it says otherwise. */
#include <benchmark/benchmark.h>

#include <atomic>
#include <thread>

#include "faults.h"

static void plain(benchmark::State &state)
{
    for ([[maybe_unused]] auto iteration : state) { // NOLINT(clang-analyzer-deadcode.DeadStores)
        use(100);
        if (has_fault("more"))
            use(100);
    }
    tidy_case();
}
BENCHMARK(plain);
BENCHMARK(plain)->Name("counted")->Iterations(37);
BENCHMARK(plain)->Name("timed")->MinTime(0.002)->UseRealTime();
BENCHMARK(plain)->Name("repeated")->Repetitions(3);
BENCHMARK(plain)->Name("summed")->Repetitions(3)->ReportAggregatesOnly();

static void sized(benchmark::State &state)
{
    use(50000);
    while (state.KeepRunning())
        use(state.range(0));
    use(50000);
    state.SetComplexityN(state.range(0));
}
BENCHMARK(sized)->Arg(8)->Arg(64)->Complexity();

/* It allocates nothing, but for once in the whole run. */
static void lazy(benchmark::State &state)
{
    static bool ready = false;
    while (state.KeepRunning()) {
        if (!ready)
            use(1000);
        ready = true;
    }
}
BENCHMARK(lazy);

/* One block for eight iterations. */
static void batched(benchmark::State &state)
{
    while (state.KeepRunningBatch(8))
        use(100);
}
BENCHMARK(batched);

/* It would hang with one thread, as the library's own way to measure memory would run it. */
static void threaded(benchmark::State &state)
{
    static std::atomic<int> arrived;
    use(50000);
    const int goal = (arrived++ / state.threads() + 1) * state.threads();
    while (arrived < goal)
        std::this_thread::yield();
    while (state.KeepRunning())
        use(100);
}
BENCHMARK(threaded)->Threads(3);

static void skipped(benchmark::State &state)
{
    state.SkipWithError("there is no input");
}
BENCHMARK(skipped);
