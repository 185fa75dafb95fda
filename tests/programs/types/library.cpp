// What the standard library allocates apart from its containers, each under an owner of its own.
#include <heapsake.h>

#include <exception>
#include <fstream>
#include <functional>
#include <memory>
#include <sstream>
#include <stdexcept>
#include <string>
#include <thread>
#include <unistd.h>
#include <valarray>
#include <vector>

#define AS(owner, ...) \
    heapsake_owner_push(owner); \
    __VA_ARGS__; \
    heapsake_owner_pop()

struct Point {
    double x, y, z;
};

struct Node : std::enable_shared_from_this<Node> {
    std::vector<Point> points;
};

struct alignas(16) Wide {
    Point *first = nullptr, *second = nullptr;
    std::string name;
};

struct Base {
    virtual ~Base() = default;
};

struct Derived : Base {
    long number = 0;
};

volatile size_t three = 3;
std::valarray<double> numbers;
std::shared_ptr<Node> node;
std::weak_ptr<Point> expired;
std::shared_ptr<Point> with_deleter;
std::shared_ptr<Base> derived;
std::shared_ptr<Point[]> shared_array;
std::unique_ptr<Wide[]> wide;
Wide *plain_wide;
Point *points;
Node *nodes;
std::string sum;
std::ostringstream stream;
std::ifstream file;
std::exception_ptr thrown;
std::function<void()> first, copy;

void start_thread(Point point)
{
    std::thread([point] {
        while (point.x == 0)
            pause();
    }).detach();
}

void make_closure(Point point)
{
    first = [point, other = point] { three = point.x + other.y; };
}

int main()
{
    const std::string word(20 * three, 'x');
    make_closure({});
    heapsake_phase_begin("build");
    AS("valarray", numbers.resize(three));
    AS("shared_from_this", node = std::make_shared<Node>());
    AS("expired", expired = std::make_shared<Point>());
    AS("deleter", with_deleter.reset(new Point(), [](Point *point) { delete point; }));
    AS("derived", derived = std::make_unique<Derived>());
#if __cpp_lib_shared_ptr_arrays >= 201707
    AS("shared_array", shared_array = std::make_shared<Point[]>(three));
#endif
    AS("wide", wide = std::make_unique<Wide[]>(three));
    AS("in_wide", wide[1].second = new Point());
    AS("new_array", points = new Point[three]());
    AS("new_array_with_length", nodes = new Node[three]);
    AS("new_wide_array", plain_wide = new Wide[three]);
    AS("sum", sum = word + word);
    AS("stream", stream << word << word);
    AS("file", file.open("/dev/null"));
    AS("copy", copy = first);
    AS("thread", start_thread({}));
    try {
        heapsake_owner_push("exception");
        throw std::runtime_error(word.c_str());
    } catch (...) {
        thrown = std::current_exception();
        heapsake_owner_pop();
    }
    heapsake_phase_end();
    heapsake_checkpoint("built");
}
