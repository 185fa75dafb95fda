/* The header, and one benchmark in the same file. */
#include <benchmark/benchmark.h>
#include <heapsake-benchmark.h>

#include "faults.h"

static void beside_main(benchmark::State &state)
{
    while (state.KeepRunning())
        use(100);
}
BENCHMARK(beside_main);

BENCHMARK_MAIN();
