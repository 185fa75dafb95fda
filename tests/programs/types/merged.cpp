// With -flto, gcc makes one function of the two that allocate these tables' buckets.
#include <heapsake.h>

#include <unordered_map>
#include <unordered_set>

std::unordered_set<long> numbers;
std::unordered_map<int, double> prices;

int main(int argc, char **)
{
    heapsake_phase_begin("build");
    heapsake_owner_push("numbers");
    numbers.insert(argc);
    numbers.rehash(100);
    heapsake_owner_pop();
    heapsake_owner_push("prices");
    prices[argc] = 1;
    prices.rehash(100);
    heapsake_owner_pop();
    heapsake_phase_end();
    heapsake_checkpoint("built");
}
