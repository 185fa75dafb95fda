/* Makes each benchmark of a Google Benchmark program (1.6 or later) a phase, with figures for each
 * iteration. Include it in the file that has BENCHMARK_MAIN(), or that calls
 * RunSpecifiedBenchmarks.
 *
 * Under the shim each benchmark runs a fixed number of iterations, so that every figure is the same
 * in every run, and the timings that it prints mean nothing. Without the shim it runs as ever. */
#ifndef HEAPSAKE_BENCHMARK_H
#define HEAPSAKE_BENCHMARK_H

#include <benchmark/benchmark.h>

#include "heapsake-framework.h"

#if defined(__GLIBC__) && (__GLIBC__ > 2 || __GLIBC_MINOR__ >= 35) /* Else there is no shim. */

#include <dlfcn.h>

#include <atomic>
#include <mutex>
#include <sstream>
#include <string>
#include <vector>

/* Every benchmark's loop calls these two members of State, just before and after it. The functions
 * below come between. For a shared library they take its functions' names. For a static one, whose
 * own would win, define HEAPSAKE_BENCHMARK_WRAP and link with --wrap=NAME for each. */
#define HEAPSAKE_START_ "_ZN9benchmark5State16StartKeepRunningEv"
#define HEAPSAKE_FINISH_ "_ZN9benchmark5State17FinishKeepRunningEv"

namespace heapsake_benchmark
{

using benchmark::BenchmarkReporter;
using benchmark::State;
using StateFunction = void(State *);

#define HEAPSAKE_WEAK_ __attribute__((weak, visibility("default")))
#ifdef HEAPSAKE_BENCHMARK_WRAP
HEAPSAKE_WEAK_ StateFunction start_loop __asm__("__wrap_" HEAPSAKE_START_);
HEAPSAKE_WEAK_ StateFunction finish_loop __asm__("__wrap_" HEAPSAKE_FINISH_);
HEAPSAKE_WEAK_ StateFunction wrapped_start __asm__("__real_" HEAPSAKE_START_);
HEAPSAKE_WEAK_ StateFunction wrapped_finish __asm__("__real_" HEAPSAKE_FINISH_);
#else
HEAPSAKE_WEAK_ StateFunction start_loop __asm__(HEAPSAKE_START_);
HEAPSAKE_WEAK_ StateFunction finish_loop __asm__(HEAPSAKE_FINISH_);
#endif

/* The latest run of a benchmark's loop, in all of its threads. The library's two functions each
 * wait for all the threads, so no set-up or tear-down comes between them. */
class Loop
{
  public:
    static Loop &latest()
    {
        static Loop loop;
        return loop;
    }

    /* False for a static library that is not wrapped. */
    bool is_followed() const
    {
        return start_ && finish_;
    }

    void start(State *state)
    {
        start_(state);
        if (!heapsake_api_2_())
            return;
        const std::lock_guard<std::mutex> lock(mutex_);
        if (!unfinished_threads_) {
            unfinished_threads_ = state->threads();
            iterations_ = 0;
            heapsake_loop_begin();
        }
    }

    void finish(State *state)
    {
        if (heapsake_api_2_() && --unfinished_threads_ == 0)
            heapsake_loop_end();
        finish_(state);
        if (heapsake_api_2_())
            iterations_ += static_cast<uint64_t>(state->iterations());
    }

    /* Also starts afresh, since a benchmark that is skipped may leave its loop unfinished. */
    uint64_t take_iterations()
    {
        unfinished_threads_ = 0;
        return iterations_.exchange(0);
    }

  private:
#ifdef HEAPSAKE_BENCHMARK_WRAP
    StateFunction *start_ = wrapped_start, *finish_ = wrapped_finish;
#else
    StateFunction *start_ = reinterpret_cast<StateFunction *>(dlsym(RTLD_NEXT, HEAPSAKE_START_));
    StateFunction *finish_ = reinterpret_cast<StateFunction *>(dlsym(RTLD_NEXT, HEAPSAKE_FINISH_));
#endif
    std::mutex mutex_; /* no thread may go on until the loop's beginning is marked */
    std::atomic<int> unfinished_threads_{0};
    std::atomic<uint64_t> iterations_{0};
};

void start_loop(State *state) /* NOLINT(misc-definitions-in-headers): it is weak */
{
    Loop::latest().start(state);
}

void finish_loop(State *state) /* NOLINT(misc-definitions-in-headers): it is weak */
{
    Loop::latest().finish(state);
}

/* Version 1.8 brought both State::skipped and a flag for the number of iterations. Before it, the
 * only number that does not depend on the clock is one. */
template <class S> auto iterations_flag(const S *state) -> decltype(state->skipped(), std::string())
{
    (void)state;
    return "--benchmark_min_time=16x";
}

inline std::string iterations_flag(const void *)
{
    return "--benchmark_min_time=1e-12";
}

template <class R> auto was_skipped(const R &run, int) -> decltype(run.skipped, true)
{
    return static_cast<bool>(run.skipped);
}

template <class R> bool was_skipped(const R &run, long)
{
    return run.error_occurred;
}

/* Parsing a command line again is the one public way to set the library's flags. */
inline void set_flags(std::vector<std::string> flags)
{
    const char *name = BenchmarkReporter::Context::executable_name;
    std::vector<char *> arguments{const_cast<char *>(name ? name : "benchmark")};
    for (std::string &flag : flags)
        arguments.push_back(&flag[0]);
    int count = static_cast<int>(arguments.size());
    arguments.push_back(nullptr);
    benchmark::Initialize(&count, arguments.data());
}

/* Lets no benchmark run. */
class Probe : public BenchmarkReporter
{
  public:
    /* Returns whether any would have. What the library prints goes to `output`. */
    static bool try_running(const std::string &filter, std::ostream *output)
    {
        Probe probe;
        probe.SetOutputStream(output);
        probe.SetErrorStream(output);
        benchmark::RunSpecifiedBenchmarks(&probe, filter);
        return probe.would_run_;
    }

  private:
    bool ReportContext(const Context &) override
    {
        would_run_ = true;
        return false;
    }

    void ReportRuns(const std::vector<Run> &) override
    {
    }

    bool would_run_ = false;
};

/* The library names a benchmark only once it has run, so the names are listed beforehand. Each
 * report then ends one phase and begins the next. */
class Reporter : public BenchmarkReporter
{
  public:
    Reporter(BenchmarkReporter *display, std::istream *names) : display_(display), names_(names)
    {
        SetOutputStream(&display->GetOutputStream());
        SetErrorStream(&display->GetErrorStream());
    }

    bool ReportContext(const Context &context) override
    {
        const bool goes_on = display_->ReportContext(context);
        if (goes_on)
            begin_next();
        return goes_on;
    }

    void ReportRuns(const std::vector<Run> &runs) override
    {
        /* A benchmark may have a second report, of statistics, or only that one. */
        const bool is_next =
            !runs.empty() && !runs[0].report_big_o &&
            (runs[0].run_type == Run::RT_Iteration || runs[0].run_name.str() != last_name_);
        if (is_next)
            end(runs);
        display_->ReportRuns(runs);
        if (is_next)
            begin_next();
    }

    void Finalize() override
    {
        display_->Finalize();
    }

  private:
    void begin_next()
    {
        if (std::getline(*names_, name_))
            heapsake_framework::begin_case(name_.c_str());
    }

    void end(const std::vector<Run> &runs)
    {
        Loop &loop = Loop::latest();
        uint64_t iterations = loop.take_iterations();
        for (const Run &run : runs)
            if (!loop.is_followed() && run.run_type == Run::RT_Iteration)
                iterations += static_cast<uint64_t>(run.iterations);
        /* A benchmark's own minimum time adds runs that no report counts. */
        const bool is_counted = loop.is_followed() || runs[0].run_name.min_time.empty();
        if (is_counted && !was_skipped(runs[0], 0))
            heapsake_iterations(iterations);
        heapsake_case_end();
        last_name_ = runs[0].run_name.str();
        if (last_name_ != name_)
            heapsake_api_2_()->warn("the benchmarks did not run in the order of their list, so "
                                    "their phases have the wrong names");
    }

    BenchmarkReporter *display_;
    std::istream *names_;
    std::string name_, last_name_;
};

inline size_t run(BenchmarkReporter *display, BenchmarkReporter *file, const std::string &filter)
{
    if (!heapsake_api_2_())
        return benchmark::RunSpecifiedBenchmarks(display, file, filter);
    /* If nothing would run, the user wants a list or has a filter that matches nothing. */
    std::stringstream names;
    if (!Probe::try_running(filter, &names))
        return benchmark::RunSpecifiedBenchmarks(display, file, filter);
    names.str("");
    set_flags({"--benchmark_list_tests=true"});
    Probe::try_running(filter, &names);

    /* A first run takes the allocations that happen only once. */
    const bool is_followed = Loop::latest().is_followed();
    set_flags(
        {"--benchmark_list_tests=false", "--benchmark_enable_random_interleaving=false",
         iterations_flag(static_cast<const State *>(nullptr)),
         is_followed ? "--benchmark_min_warmup_time=1e-12" : "--benchmark_min_warmup_time=0"});
    if (!is_followed)
        heapsake_api_2_()->warn(
            "the figures for each iteration include each benchmark's set-up, since Google "
            "Benchmark "
            "is linked statically; heapsake-benchmark.h and docs/test-suites.md say how to mend "
            "that");

    /* The library keeps the default one. */
    Reporter reporter(display ? display : benchmark::CreateDefaultDisplayReporter(), &names);
    return benchmark::RunSpecifiedBenchmarks(&reporter, file, filter);
}

__attribute__((constructor)) static void start()
{
    heapsake_framework::disregard_output();
}

} // namespace heapsake_benchmark

namespace benchmark
{

/* The forms of RunSpecifiedBenchmarks. An empty filter means that of the command line. */
inline size_t RunWithHeapsake(BenchmarkReporter *display = nullptr,
                              BenchmarkReporter *file = nullptr, const std::string &filter = "")
{
    return heapsake_benchmark::run(display, file, filter.empty() ? GetBenchmarkFilter() : filter);
}

inline size_t RunWithHeapsake(BenchmarkReporter *display, const std::string &filter)
{
    return heapsake_benchmark::run(display, nullptr, filter);
}

inline size_t RunWithHeapsake(const std::string &filter)
{
    return heapsake_benchmark::run(nullptr, nullptr, filter);
}

} // namespace benchmark

#define RunSpecifiedBenchmarks RunWithHeapsake
#undef HEAPSAKE_START_
#undef HEAPSAKE_FINISH_
#undef HEAPSAKE_WEAK_

#endif

#endif /* HEAPSAKE_BENCHMARK_H */
