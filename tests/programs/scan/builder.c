/* Builds the heap that a script on stdin describes, and holds no other pointer into it.
 * tests/lib/heaps.py writes the scripts. A line is a verb, a name and four numbers. */
#include <sys/wait.h>

#include "cases.h"

enum {
    BLOCKS_MAX = 1 << 14,
    SLOTS = 4
};

struct line {
    char verb[16], name[64];
    long block, a, b, c;
};

static uintptr_t hidden[BLOCKS_MAX];
static void *first_global[SLOTS], *second_global[SLOTS];
static __thread void *thread_slots[SLOTS];
static void **mapped_slots, **stack_slots;

NOINLINE static void *make_node(size_t size)
{
    return malloc(size);
}

NOINLINE static void *make_leaf(size_t size)
{
    return calloc(1, size);
}

/* Each is made by the site make_NAME, which ignores the size that the script asks for. */
#define TYPED(name, size) \
    struct name { \
        void *a, *b, *c, *d; \
        char rest[(size)-4 * sizeof(void *)]; \
    }; \
    NOINLINE static struct name *make_##name(void) \
    { \
        return malloc(sizeof(struct name)); \
    }

TYPED(oak, 48)
TYPED(elm, 72)
TYPED(fir, 1000)
TYPED(yew, 104)

NOINLINE static void *map_slots(void)
{
    return mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static char *address(long block, long offset)
{
    return block < 0 ? NULL : (char *)reveal(hidden[block]) + offset;
}

static int is(const char *text, const char *wanted)
{
    return strcmp(text, wanted) == 0;
}

static void **slots_named(const char *name)
{
    return is(name, "first_global")    ? first_global
           : is(name, "second_global") ? second_global
           : is(name, "thread_local")  ? thread_slots
           : is(name, "mapping")       ? mapped_slots
                                       : stack_slots;
}

/* The address stays hidden, and stdout gets no buffer, which would be a block. */
NOINLINE static void print_address(long block)
{
    char text[64];
    int length = snprintf(text, sizeof text, "%ld %ju\n", block, (uintmax_t)hidden[block]);
    REQUIRE(write(STDOUT_FILENO, text, length) == length);
}

/* The rest of the script is the child's. */
static void continue_in_child(void)
{
    int status;
    pid_t child = fork();
    if (child)
        _exit(waitpid(child, &status, 0) != child || status);
}

NOINLINE static void obey(const struct line *line)
{
    const char *verb = line->verb, *name = line->name;
    if (is(verb, "new"))
        hidden[line->block] = hide(is(name, "make_leaf")  ? make_leaf(line->a)
                                   : is(name, "make_oak") ? (void *)make_oak()
                                   : is(name, "make_elm") ? (void *)make_elm()
                                   : is(name, "make_fir") ? (void *)make_fir()
                                   : is(name, "make_yew") ? (void *)make_yew()
                                                          : make_node(line->a));
    else if (is(verb, "free"))
        free(address(line->block, 0));
    else if (is(verb, "link"))
        *(void **)address(line->block, line->a) = address(line->b, line->c);
    else if (is(verb, "hold"))
        slots_named(name)[line->a] = address(line->block, line->b);
    else if (is(verb, "root"))
        heapsake_root(name, address(line->block, line->a));
    else if (is(verb, "mark"))
        put_marker(address(line->block, line->a));
    else if (is(verb, "retag"))
        heapsake_retag(address(line->block, 0), name);
    else if (is(verb, "push"))
        heapsake_owner_push(name);
    else if (is(verb, "pop"))
        heapsake_owner_pop();
    else if (is(verb, "begin"))
        heapsake_phase_begin(name);
    else if (is(verb, "end"))
        heapsake_phase_end();
    else if (is(verb, "locate"))
        print_address(line->block);
    else if (is(verb, "fork"))
        continue_in_child();
    else
        REQUIRE(!"the verb is known");
}

int main(void)
{
    static char buffer[BUFSIZ];
    static struct line line;
    void *slots[SLOTS] = {0};
    stack_slots = slots;
    mapped_slots = map_slots();
    setvbuf(stdin, buffer, _IOFBF, sizeof buffer);
    watch_marker();
    while (scanf("%15s %63s %ld %ld %ld %ld", line.verb, line.name, &line.block, &line.a, &line.b,
                 &line.c) == 6) {
        if (is(line.verb, "checkpoint"))
            heapsake_checkpoint(line.name);
        else
            obey(&line);
    }
    return 0;
}
