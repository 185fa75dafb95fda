// Blocks with one real owner and other pointers to them, and lost structures with and without a
// cycle. The checkpoint "now" has each case.
#include <list>
#include <map>
#include <memory>
#include <new>
#include <string>
#include <vector>

#include "../scan/cases.h"

struct Row {
    long cells[8];
};

struct Table {
    std::vector<Row> rows;
};

struct Catalog {
    std::map<int, std::unique_ptr<Table>> tables;
};

Catalog catalog;

NOINLINE static std::vector<Row> &fill_catalog()
{
    auto &table = catalog.tables[1] = std::make_unique<Table>();
    table->rows.resize(1024);
    return table->rows;
}

template <class Pointer> static void take_checkpoint_with(Pointer pointer)
{
    asm volatile("" : : "r"(&pointer) : "memory");
    heapsake_checkpoint("now");
    asm volatile("" : : "r"(&pointer) : "memory");
}

static void iterator_on_stack()
{
    take_checkpoint_with(fill_catalog().begin() + 500);
}

static void pointer_to_start()
{
    take_checkpoint_with(fill_catalog().data());
}

static void pointer_in_register()
{
#ifdef __x86_64__
    register Row *row asm("r14") = &fill_catalog()[500];
#else
    register Row *row asm("x25") = &fill_catalog()[500];
#endif
    asm volatile("" : "+r"(row));
    heapsake_checkpoint("now");
    asm volatile("" : "+r"(row));
}

// Each is nearer to the rows than their owner is, and has their address in its spare room.
std::vector<char> old_bytes;
std::string short_string;

static void stale_in_buffer()
{
    const Row *rows = fill_catalog().data();
    old_bytes.resize(64);
    memcpy(old_bytes.data(), &rows, sizeof(void *));
    old_bytes.clear();
    heapsake_checkpoint("now");
}

static void leave_in_short_string(const void *pointer)
{
    short_string.assign(std::string(8, 'x') + std::string((const char *)&pointer, 7));
    short_string.resize(3);
}

static void stale_in_short_string()
{
    leave_in_short_string(fill_catalog().data());
    heapsake_checkpoint("now");
}

// A list's own pointers have no type either, but they lead to a node's start.
std::map<int, std::list<Row>> lists;

static void stale_into_list()
{
    leave_in_short_string(&lists[1].emplace_back());
    heapsake_checkpoint("now");
}

Row *middle_row;

static void stale_in_local_numbers()
{
    Row *rows = new Row[4];
    volatile struct {
        uintptr_t numbers[4];
        Row *next;
    } saved = {{0, (uintptr_t)rows, 0, 0}, nullptr};
    middle_row = rows + 2;
    rows = nullptr;
    heapsake_checkpoint("now");
    REQUIRE(saved.numbers[1]);
}

struct Session;

struct Connection {
    std::vector<char> buffer = std::vector<char>(64);
    std::shared_ptr<Session> session;
};

struct Session {
    std::shared_ptr<Connection> connection;
};

// In turns, either block comes first. Each buffer still has the address of the session before.
NOINLINE static void make_cycles()
{
    void *earlier = nullptr;
    for (int i = 0; i < 500; i++) {
        std::shared_ptr<Connection> connection;
        std::shared_ptr<Session> session;
        for (int turn = i; turn < i + 2; turn++) {
            if (turn % 2)
                connection = std::make_shared<Connection>();
            else
                session = std::make_shared<Session>();
        }
        connection->session = session;
        session->connection = connection;
        memcpy(connection->buffer.data(), &earlier, sizeof earlier);
        earlier = session.get();
    }
}

struct Folder {
    std::shared_ptr<Folder> parent;
    std::weak_ptr<Folder> weak_parent;
    std::list<std::shared_ptr<Folder>> children;
    std::map<int, long> sizes{{1, 1}, {2, 2}, {3, 3}};
};

// Leaks three folders with one, two and three children.
NOINLINE static void make_folders(bool are_strong)
{
    for (int count = 1; count <= 3; count++) {
        auto &top = *new std::shared_ptr<Folder>(std::make_shared<Folder>());
        for (int i = 0; i < count; i++) {
            top->children.push_back(std::make_shared<Folder>());
            top->children.back()->weak_parent = top;
            top->children.back()->parent = are_strong ? top : nullptr;
        }
    }
}

// A thread that has been joined leaves no pointer in a register or on a stack.
static void in_thread(void (*work)())
{
    auto routine = [](void *function) -> void * {
        ((void (*)())function)();
        return nullptr;
    };
    pthread_join(start_thread(routine, (void *)work), nullptr);
}

static void cycles()
{
    in_thread(make_cycles);
}

static void strong_parents()
{
    in_thread([] { make_folders(true); });
}

static void weak_parents()
{
    in_thread([] { make_folders(false); });
}

sem_t started;

class Logger
{
    [[maybe_unused]] long lines_[4]{};

  public:
    NOINLINE void run()
    {
        sem_post(&started);
        while (pause())
            asm volatile("" : : "r"(this));
    }
};

struct Service {
    Logger first;
    Logger second;
};

// Other threads have names for their pointers into it, and this one has none.
static void lent_to_threads()
{
    static volatile uintptr_t hidden;
    hidden = hide(new Service);
    for (Logger Service::*member : {&Service::first, &Service::second}) {
        Logger *volatile logger = &(((Service *)reveal(hidden))->*member);
        sem_init(&started, 0, 0);
        auto routine = [](void *own) -> void * {
            ((Logger *)reveal((uintptr_t)own))->run();
            return nullptr;
        };
        start_thread(routine, (void *)hide(logger));
        await(&started);
        logger = nullptr;
    }
    void *volatile *unnamed = (void **)__builtin_alloca(64);
    *unnamed = reveal(hidden);
    heapsake_checkpoint("now");
    _exit(0);
}

MAIN(CASE(iterator_on_stack), CASE(pointer_to_start), CASE(pointer_in_register),
     CASE(stale_in_buffer), CASE(stale_in_short_string), CASE(stale_into_list),
     CASE(stale_in_local_numbers), CASE(cycles), CASE(strong_parents), CASE(weak_parents),
     CASE(lent_to_threads))
