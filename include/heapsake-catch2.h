/* Makes each test case of a Catch2 program, version 2 or 3, a phase with the case's name. Include
 * it in any one source file. Without the shim it does nothing. */
#ifndef HEAPSAKE_CATCH2_H
#define HEAPSAKE_CATCH2_H

#if defined(CATCH_VERSION_MAJOR) && CATCH_VERSION_MAJOR == 2
/* The file has included catch.hpp already. */
#elif defined(CATCH_AMALGAMATED_HPP_INCLUDED)
#elif __has_include(<catch2/reporters/catch_reporter_event_listener.hpp>)
#include <catch2/catch_test_case_info.hpp>
#include <catch2/catch_version_macros.hpp>
#include <catch2/reporters/catch_reporter_event_listener.hpp>
#include <catch2/reporters/catch_reporter_registrars.hpp>
#else
#ifndef CATCH_CONFIG_EXTERNAL_INTERFACES
#define CATCH_CONFIG_EXTERNAL_INTERFACES
#endif
#if __has_include(<catch2/catch.hpp>)
#include <catch2/catch.hpp>
#else
#include <catch.hpp>
#endif
#endif

#include <utility>

#include "heapsake-framework.h"

namespace heapsake_catch2
{

#if CATCH_VERSION_MAJOR > 2 || defined(CATCH_CONFIG_EXTERNAL_INTERFACES)

#if CATCH_VERSION_MAJOR > 2
using ListenerBase = Catch::EventListenerBase;
#else
using ListenerBase = Catch::TestEventListenerBase;
#endif

struct Listener : ListenerBase {
    using ListenerBase::ListenerBase;

    void testCaseStarting(const Catch::TestCaseInfo &test) override
    {
        heapsake_framework::begin_case(test.name.c_str());
    }

    void testCaseEnded(const Catch::TestCaseStats &stats) override
    {
#if CATCH_VERSION_MAJOR * 1000 + CATCH_VERSION_MINOR >= 3003
        if (stats.totals.testCases.skipped)
            heapsake_case_skip();
#endif
        (void)stats;
        heapsake_case_end();
    }

    /* Version 2 would keep a copy of each open section here. */
    void sectionStarting(const Catch::SectionInfo &) override
    {
    }

    void sectionEnded(const Catch::SectionStats &) override
    {
    }
};

static void follow_cases()
{
#if CATCH_VERSION_MAJOR > 2
    const Catch::ListenerRegistrar<Listener> registrar("heapsake");
#else
    const Catch::ListenerRegistrar<Listener> registrar;
#endif
}

#else

/* This file included version 2's catch.hpp without its listeners, and cannot include it again. So
 * each case's body is wrapped instead. It runs once for each section, and so does its phase. */
class WrappedCase : public Catch::ITestInvoker
{
  public:
    explicit WrappedCase(Catch::TestCase test) : test_(std::move(test))
    {
    }

    void invoke() const override
    {
        struct Ending {
            ~Ending()
            {
                heapsake_case_end();
            }
        };
        heapsake_framework::begin_case(test_.name.c_str());
        const Ending ending;
        test_.invoke();
    }

  private:
    Catch::TestCase test_;
};

inline void wrap_cases()
{
    for (const Catch::TestCase &test : Catch::getRegistryHub().getTestCaseRegistry().getAllTests())
        const_cast<Catch::TestCase &>(test) =
            Catch::TestCase(new WrappedCase(test), Catch::TestCaseInfo(test));
}

/* Files that are linked after this one have not registered their cases yet. */
static void follow_cases()
{
    heapsake_api_2_()->before_main(wrap_cases);
}

#endif

/* It is inline so that it is shared, if several files include this header. */
inline bool claim()
{
    static bool claimed = false;
    const bool is_first = !claimed;
    claimed = true;
    return is_first;
}

__attribute__((constructor)) static void start()
{
    if (heapsake_api_2_() && claim()) {
        heapsake_framework::disregard_output();
        follow_cases();
    }
}

} // namespace heapsake_catch2

#endif /* HEAPSAKE_CATCH2_H */
