// Mistakes of C++, and their absence, for comparing with another leak checker.
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "cases.h"

using Index = std::map<std::string, std::vector<int>>;

// Keeps an optimiser from removing an object that is never used.
template <typename T> static T *used(T *object)
{
    __asm__ volatile("" : : "r"(object) : "memory");
    return object;
}

static Index make_index()
{
    Index index;
    for (int i = 0; i < 20; i++)
        index[std::string(30, 'k') + std::to_string(i)].resize(i + 1);
    return index;
}

struct Peer {
    std::shared_ptr<Peer> other;
    std::string name = std::string(50, 'p');
};

static void all_destroyed()
{
    static Index until_exit = make_index();
    used(std::make_unique<Index>(make_index()).get());
}

// The pointer is past the array's count of elements.
static void kept_array()
{
    static Peer *volatile peers;
    peers = new Peer[5];
    used(peers);
}

static void lost_container()
{
    used(new Index(make_index()));
}

static void lost_shared_cycle()
{
    auto first = std::make_shared<Peer>();
    first->other = std::make_shared<Peer>();
    used(first->other.get())->other = first;
}

static void lost_by_exception()
{
    try {
        if (used(new std::vector<char>(100)))
            throw std::runtime_error("before the delete");
    } catch (const std::exception &) {
    }
}

MAIN(CASE(all_destroyed), CASE(kept_array), CASE(lost_container), CASE(lost_shared_cycle),
     CASE(lost_by_exception))
