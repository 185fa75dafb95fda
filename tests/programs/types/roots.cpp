// Holds blocks in C++'s variables of every kind, and takes the checkpoint "held". Each block has a
// size of its own, by which a test finds it.
#include <heapsake.h>

#include <memory>
#include <vector>

#include "untyped.h"

struct Server {
    char state[1064];
};

struct Registry {
    static std::vector<int> ids;
};

std::vector<int> Registry::ids;

namespace app
{
thread_local std::vector<short> scratch;
}

static NOINLINE std::vector<long> &memo()
{
    static std::vector<long> results;
    return results;
}

static NOINLINE void borrow(Server *borrowed, const char *text)
{
    heapsake_checkpoint("held");
    KEEP(borrowed);
    KEEP(text);
}

int main()
{
    Registry::ids.resize(258);
    app::scratch.resize(520);
    memo().resize(131);
    std::vector<char> first(1056);
    KEEP(&first);
    std::vector<char> moved = std::move(first);
    KEEP(&moved);
    auto server = std::make_unique<Server>();
    borrow(server.get(), moved.data());
    KEEP(&moved);
}
