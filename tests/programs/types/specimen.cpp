// The program of the stored trace with types: a global, a local, a vtable, containers and a cycle.
#include <heapsake.h>

#include <map>
#include <memory>
#include <vector>

struct Shape {
    virtual ~Shape() = default;
};

struct Polygon : Shape {
    std::vector<double> corners = std::vector<double>(100);
};

struct Ring {
    std::shared_ptr<Ring> next;
};

std::map<int, std::unique_ptr<Shape>> shapes;

int main()
{
    for (int key = 0; key < 3; key++)
        shapes[key] = std::make_unique<Polygon>();
    const std::vector<long> numbers(50);
    heapsake_checkpoint("drawn");

    const auto ring = std::make_shared<Ring>();
    ring->next = std::make_shared<Ring>();
    ring->next->next = ring;
}
