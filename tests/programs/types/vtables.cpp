// Keeps objects of polymorphic classes behind `void *`, so that only their vtables tell their
// types. Built as a library, it is for vtables_host.c to open.
#include <new>

#include "untyped.h"

struct Shape {
    virtual ~Shape() = default;
    long id = 0; // NOLINT: it only takes room
};

struct Named {
    virtual const char *name() const
    {
        return "named";
    }
};

namespace geometry
{
template <class Number> struct Circle : Shape {
    Number values[11] = {};
};
} // namespace geometry

struct Label : Shape, Named {
    char text[88] = {};
};

struct Shared : virtual Shape {
    char text[96] = {};
};

namespace
{
struct Hidden : Shape {
    char text[112] = {};
};
} // namespace

// It has a vtable, but not at its start.
struct Wrapper {
    long header[2] = {};
    Shape inner;
    char text[104] = {};
};

// It starts with a pointer to a constant table of functions, as C's objects often do.
struct Plain {
    const struct Operations *operations;
    char text[136];
};

struct Operations {
    void (*before[2])(void *);
    void (*release)(void *);
};

static void release(void *block)
{
    free(block);
}

extern const Operations operations = {{}, release};
void *volatile objects[9];

template <class Object> static NOINLINE void make(int index)
{
    objects[index] = untyped(sizeof(Object));
    new (objects[index]) Object;
}

static void make_with_first_word(int index, size_t size, const char *word)
{
    objects[index] = untyped(size);
    *static_cast<const char **>(objects[index]) = word;
}

extern "C" void make_objects()
{
    make<geometry::Circle<unsigned long>>(0);
    make<Label>(1);
    make<Shared>(2);
    make<Hidden>(3);
    make<Wrapper>(4);
    make<Plain>(5);
    static_cast<Plain *>(objects[5])->operations =
        reinterpret_cast<const Operations *>(&operations.release);

    // These start with pointers into a module too: at a type_info, into the middle of a vtable, and
    // at the vtable of a base class that is not the first.
    const auto *circle = *static_cast<const char *const *>(objects[0]);
    const auto *second_base = static_cast<Named *>(static_cast<Label *>(objects[1]));
    make_with_first_word(6, 152, reinterpret_cast<const char *const *>(circle)[-1] ?: "text");
    make_with_first_word(7, 160, circle + sizeof(void *));
    make_with_first_word(8, 168, *reinterpret_cast<const char *const *>(second_base));
}

int main()
{
    make_objects();
}
