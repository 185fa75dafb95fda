// A Google Benchmark binary with a phase for each benchmark.
#include <benchmark/benchmark.h>
#include <heapsake.h>

#include <string>
#include <vector>

struct Phase {
    explicit Phase(const char *name)
    {
        heapsake_phase_begin(name);
    }
    ~Phase()
    {
        heapsake_phase_end();
    }
};

static void fill_vector(benchmark::State &state)
{
    const Phase phase(__func__);
    while (state.KeepRunning()) {
        std::vector<int> numbers;
        numbers.reserve(10000);
        for (int i = 0; i < 10000; i++)
            numbers.push_back(i);
        benchmark::DoNotOptimize(numbers.data());
    }
}
BENCHMARK(fill_vector)->Iterations(100);

static void build_string(benchmark::State &state)
{
    const Phase phase(__func__);
    while (state.KeepRunning()) {
        std::string text(1000, 'x');
        benchmark::DoNotOptimize(text.data());
    }
}
BENCHMARK(build_string)->Iterations(100);

BENCHMARK_MAIN();
