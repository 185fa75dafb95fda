// Containers with allocators of the program's choice. Each has an owner, named
// "ALLOCATOR.CONTAINER". An arena is new for each container, whose first array is then at the very
// start of a chunk.
#include <heapsake.h>

#include <cstdlib>
#include <deque>
#include <memory>
#include <string>
#include <unordered_set>
#include <vector>
#if __has_include(<memory_resource>)
#include <memory_resource>
#endif

struct Point {
    double x, y, z;
};

volatile size_t three = 3;
size_t allocated;

struct Malloc {
    static void *get(size_t size)
    {
        void *block = std::malloc(size);
        if (!block)
            std::abort();
        allocated += size;
        return block;
    }
};

struct Aligned {
    __attribute__((noinline)) static void *get(size_t size)
    {
        void *block;
        return posix_memalign(&block, 64, size) ? nullptr : block;
    }
};

// Its size is a multiple of every element's.
constexpr size_t chunk_size = 24 * 1024;
char *next, *end;
std::vector<char *> chunks;
size_t used;

struct Bump {
    static void *get(size_t size)
    {
        char *block = next;
        if (size > size_t(end - next)) {
            block = static_cast<char *>(std::malloc(chunk_size));
            end = block + chunk_size;
        }
        next = block + size;
        return block;
    }
};

struct Listed {
    __attribute__((noinline)) static void *get(size_t size)
    {
        if (used) {
            used += size;
            return chunks.back() + used - size;
        }
        char *chunk = static_cast<char *>(std::malloc(chunk_size));
        chunks.push_back(chunk);
        used = size;
        return chunk;
    }
};

template <class Source> struct From {
    template <class T> struct Allocator {
        using value_type = T;
        Allocator() = default;
        template <class U> Allocator(const Allocator<U> &)
        {
        }
        T *allocate(size_t count)
        {
            // NOLINTNEXTLINE(bugprone-sizeof-expression): the elements may be pointers
            return static_cast<T *>(Source::get(count * sizeof(T)));
        }
        // Nothing is freed, so the arrays that a container has outgrown are leaks.
        void deallocate(T *, size_t)
        {
        }
        bool operator==(const Allocator &) const
        {
            return true;
        }
        bool operator!=(const Allocator &) const
        {
            return false;
        }
    };
};

void *volatile kept[64];
size_t kept_count;

template <class Container, class Fill> void make(const std::string &owner, Fill fill)
{
    next = end = nullptr;
    used = 0;
    void *room = std::malloc(sizeof(Container));
    kept[kept_count++] = room;
    heapsake_owner_push(owner.c_str());
    fill(*new (room) Container);
    heapsake_owner_pop();
}

template <template <class> class Allocator> void make_all(const std::string &name)
{
    auto resize = [](auto &container) { container.resize(20 * three); };
    make<std::vector<Point, Allocator<Point>>>(name + ".points", [](auto &points) {
        for (size_t i = 0; i < three; i++)
            points.push_back({});
    });
    make<std::vector<long, Allocator<long>>>(name + ".numbers", resize);
    make<std::deque<Point, Allocator<Point>>>(name + ".deque", [](auto &d) { d.push_back({}); });
    make<std::basic_string<char, std::char_traits<char>, Allocator<char>>>(name + ".text", resize);
    make<std::unordered_set<long, std::hash<long>, std::equal_to<long>, Allocator<long>>>(
        name + ".set", [](auto &set) { set.insert(three); });
}

int main()
{
    chunks.reserve(64);
    heapsake_phase_begin("build");
    make_all<From<Malloc>::Allocator>("malloc");
    make_all<From<Aligned>::Allocator>("aligned");
    make_all<From<Bump>::Allocator>("bump");
    make_all<From<Listed>::Allocator>("listed");
#if __has_include(<memory_resource>)
    make_all<std::pmr::polymorphic_allocator>("pmr");
    std::pmr::set_default_resource(new std::pmr::monotonic_buffer_resource(chunk_size));
    make<std::pmr::vector<long>>("monotonic.numbers", [](auto &all) { all.resize(three); });
#endif
    heapsake_phase_end();
    heapsake_checkpoint("built");
}
