// Roots whose names and types the compiler spells in its own way.
#include <deque>
#include <string>

#include <heapsake.h>

namespace app
{
std::deque<std::string> history;
}

struct {
    long *counts;
} totals;

int main()
{
    app::history.resize(100);
    totals.counts = new long[100];
    heapsake_checkpoint("now");
}
