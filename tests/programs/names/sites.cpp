/* Each line with a comment allocates a block of that size, through a library or a wrapper. */
#include <cstdlib>
#include <cstring>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "heapsake.h"

#define APART __attribute__((noinline))

void *volatile lost;

extern "C" APART void *xmalloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        abort();
    return block;
}

APART void preallocate_pool()
{
    lost = xmalloc(7001); // 7001 preallocate_pool
    lost = nullptr;
}

namespace a_company::storage_and_retrieval::implementation_details
{

using Index = std::map<std::string, std::vector<std::string>>;

template <class Table> struct Cache {
    std::vector<char> bytes;
    std::string key;

    template <class Result> APART Result remember_until_the_next_compaction(const Table &)
    {
        bytes.resize(7002);    // 7002 remember_until_the_next_compaction
        key.append(7007, 'x'); // 7008 remember_until_the_next_compaction
        return {};
    }
};

} // namespace a_company::storage_and_retrieval::implementation_details

namespace details = a_company::storage_and_retrieval::implementation_details;

details::Cache<details::Index> cache;
std::unique_ptr<char[]> buffer;

APART void dispatch(const std::function<void()> &handler)
{
    handler();
    lost = nullptr;
}

int main()
{
    heapsake_checkpoint("empty");
    preallocate_pool();
    cache.remember_until_the_next_compaction<std::string>({});
    dispatch([] { buffer = std::make_unique<char[]>(7004); }); // 7004 operator()
    heapsake_checkpoint("full");
}
