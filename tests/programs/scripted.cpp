/* Follows a script from stdin, one step at a time, so that its threads take turns and the order of
 * all its events is known. It allocates nothing for itself. tests/lib/heap_script.py writes them.
 *
 * A step is a line: THREAD ACTION SLOT NUMBER NAME PATH. A slot holds a block or a thread, the name
 * "-" is null, and the path's letters are the functions through which the action is called. */
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <heapsake.h>
#include <malloc.h>
#include <new>
#include <pthread.h>
#include <semaphore.h>
#include <sys/wait.h>
#include <unistd.h>
#include <utility>

namespace
{

struct step {
    size_t thread;
    void (*action)(const step &);
    size_t slot, number;
    const char *name, *path;
};

struct worker {
    pthread_t handle;
    sem_t turn;
    bool dismissed;
    alignas(4096) char stack[1 << 20];
};

char script[4 << 20];
step steps[1 << 16];
size_t next_step;
worker workers[8];
void *blocks[256];
size_t sizes[256];

constexpr size_t alignment = 64;
constexpr std::align_val_t aligned{alignment};

void require(bool condition)
{
    if (!condition)
        abort();
}

/* The name says what the script expects: "block", "failure", or "freed" for a realloc to 0. */
void keep(const step &step, void *block)
{
    require((block != nullptr) == !strcmp(step.name, "block"));
    if (strcmp(step.name, "failure") != 0) {
        blocks[step.slot] = block;
        sizes[step.slot] = step.number;
    }
}

void *with_posix_memalign(size_t size)
{
    void *block;
    return posix_memalign(&block, alignment, size) ? nullptr : block;
}

/* The text takes `size` bytes with its terminator. */
const char *text_of_size(size_t size)
{
    static char text[1 << 20];
    if (!*text)
        memset(text, 'x', sizeof text - 1);
    return text + sizeof text - size;
}

void *work(void *self);

void spawn(size_t index)
{
    worker &worker = workers[index];
    worker.dismissed = false;
    sem_init(&worker.turn, 0, 0);
    /* On a stack of our own, libc allocates one block for a thread and frees it at the join. */
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, worker.stack, sizeof worker.stack);
    require(!pthread_create(&worker.handle, &attributes, work, &worker));
}

void join(worker &worker)
{
    worker.dismissed = true;
    sem_post(&worker.turn);
    require(!pthread_join(worker.handle, nullptr));
}

/* The child takes the next `count` steps, and the parent those after them. */
void fork_for(size_t count)
{
    int status;
    pid_t child = fork();
    if (child) {
        require(waitpid(child, &status, 0) == child && status == 0);
        next_step += count;
    }
}

#define BLOCK blocks[step.slot]
#define SIZE sizes[step.slot]
#define TAKE std::exchange(BLOCK, nullptr)
#define DELETE_FORMS(X, name, form) \
    X(name, form(TAKE)) \
    X(name##_sized, form(TAKE, SIZE)) \
    X(name##_nothrow, form(TAKE, std::nothrow)) \
    X(name##_aligned, form(TAKE, aligned)) \
    X(name##_aligned_sized, form(TAKE, SIZE, aligned)) \
    X(name##_aligned_nothrow, form(TAKE, aligned, std::nothrow))
#define NEW_FORMS(X, name, form) \
    X(name, keep(step, form(step.number))) \
    X(name##_nothrow, keep(step, form(step.number, std::nothrow))) \
    X(name##_aligned, keep(step, form(step.number, aligned))) \
    X(name##_aligned_nothrow, keep(step, form(step.number, aligned, std::nothrow)))

#define ACTIONS(X) \
    X(malloc, keep(step, malloc(step.number))) \
    X(calloc, keep(step, calloc(step.number / 4, 4))) \
    X(realloc, keep(step, realloc(BLOCK, step.number))) \
    X(reallocarray, keep(step, reallocarray(BLOCK, step.number / 4, 4))) \
    X(overflow, keep(step, reallocarray(BLOCK, step.number, step.number))) \
    X(memalign, keep(step, memalign(alignment, step.number))) \
    X(aligned_alloc, keep(step, aligned_alloc(alignment, step.number))) \
    X(posix_memalign, keep(step, with_posix_memalign(step.number))) \
    X(valloc, keep(step, valloc(step.number))) \
    X(pvalloc, keep(step, pvalloc(step.number))) \
    X(strdup, keep(step, strdup(text_of_size(step.number)))) \
    X(free, free(TAKE)) \
    NEW_FORMS(X, new, operator new) \
    NEW_FORMS(X, new_array, operator new[]) \
    DELETE_FORMS(X, delete, operator delete) \
    DELETE_FORMS(X, delete_array, operator delete[]) \
    X(begin, heapsake_phase_begin(step.name)) \
    X(end, heapsake_phase_end()) \
    X(push, heapsake_owner_push(step.name)) \
    X(pop, heapsake_owner_pop()) \
    X(retag, heapsake_retag(BLOCK, step.name)) \
    X(checkpoint, heapsake_checkpoint(step.name)) \
    X(spawn, spawn(step.slot)) \
    X(join, join(workers[step.slot])) \
    X(fork, fork_for(step.number)) \
    X(exit, exit(0)) \
    X(quit, _exit(0))

#define DEFINE(name, statement) \
    extern "C" void do_##name([[maybe_unused]] const step &step) \
    { \
        statement; \
    }
ACTIONS(DEFINE)

#define LIST(name, statement) {#name, do_##name},
const struct {
    const char *name;
    void (*action)(const step &);
} actions[] = {ACTIONS(LIST)};

void descend(const step &step, const char *path);

#define HOP(letter) \
    extern "C" void via_##letter(const step &step, const char *path) \
    { \
        descend(step, path); \
    }
HOP(a)
HOP(b)

void descend(const step &step, const char *path)
{
    if (*path == 'a')
        via_a(step, path + 1);
    else if (*path == 'b')
        via_b(step, path + 1);
    else
        step.action(step);
}

void take_turns(worker &self)
{
    for (;;) {
        while (sem_wait(&self.turn) != 0) {
        }
        if (self.dismissed)
            return;
        while (&workers[steps[next_step].thread] == &self) {
            const step &step = steps[next_step++];
            descend(step, step.path);
        }
        sem_post(&workers[steps[next_step].thread].turn);
    }
}

void *work(void *self)
{
    take_turns(*static_cast<worker *>(self));
    return nullptr;
}

void read_script()
{
    size_t size = 0;
    for (ssize_t got; (got = read(0, script + size, sizeof script - 1 - size)) > 0;)
        size += got;
    char *rest = script;
    auto word = [&] { return strsep(&rest, " \n"); };
    for (step *step = steps; *rest; step++) {
        step->thread = strtoul(word(), nullptr, 10);
        const char *action = word();
        for (const auto &row : actions)
            step->action = strcmp(row.name, action) ? step->action : row.action;
        step->slot = strtoul(word(), nullptr, 10);
        step->number = strtoul(word(), nullptr, 10);
        step->name = word();
        step->name = strcmp(step->name, "-") ? step->name : nullptr;
        step->path = word();
        require(step->action);
    }
}

} // namespace

int main()
{
    read_script();
    sem_init(&workers[0].turn, 0, 1);
    take_turns(workers[0]);
}
