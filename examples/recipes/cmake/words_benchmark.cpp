#include "words.h"

#include <benchmark/benchmark.h>
#include <heapsake-benchmark.h>

static std::string sample(int64_t word_count)
{
    std::string text;
    for (int64_t i = 0; i < word_count; i++)
        text += "word" + std::to_string(i % 10) + " ";
    return text;
}

static void split_text(benchmark::State &state)
{
    const std::string text = sample(state.range(0));
    while (state.KeepRunning())
        benchmark::DoNotOptimize(split(text));
}
BENCHMARK(split_text)->Arg(10)->Arg(1000);

static void join_words(benchmark::State &state)
{
    const std::string text = sample(1000);
    const std::vector<std::string_view> words = split(text);
    while (state.KeepRunning())
        benchmark::DoNotOptimize(join(words));
}
BENCHMARK(join_words);

BENCHMARK_MAIN();
