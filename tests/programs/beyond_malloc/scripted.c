/* Runs the script on stdin, which tests/lib/pool_model.py writes: a word and three numbers a
 * line. It allocates and maps nothing else. */
#include <fcntl.h>
#include <heapsake.h>
#include <string.h>
#include <sys/mman.h>

#include "../hazards/expect.h"

#define PAGE 4096L
#define IS(name) (strcmp(word, name) == 0)
/* Far from where the kernel puts mappings, so that nothing else lands in a hole. */
#define AREA ((char *)0x400000000000)

static const char *const names[] = {"n0", "n1", "n2", "n3"};
static char script[1 << 20], array[1 << 16];
static char *regions[16] = {AREA, array};

static void map_here(char *address, long size, int flags)
{
    EXPECT(mmap(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1,
                0) == address);
}

static void map_there(char *address, long size, int flags)
{
    EXPECT(mmap64(address, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | flags, -1,
                  0) == address);
}

static void move_break(long bytes)
{
    EXPECT(bytes % 200 ? (long)sbrk(bytes) != -1 : brk((char *)sbrk(0) + bytes) == 0);
}

static void make_backing(long region, long size)
{
    regions[region] = realloc(regions[region], size);
}

static void make_piece(const char *address, long size)
{
    heapsake_pool_alloc(address, size);
}

static void change_mappings(const char *word, char *address, long size, long c)
{
    if (IS("map_here") || IS("map_there"))
        (IS("map_here") ? map_here : map_there)(address, size, c ? MAP_FIXED : 0);
    else if (IS("map_file"))
        EXPECT(mmap(address, size, PROT_READ, MAP_PRIVATE | MAP_FIXED, (int)c, 0) == address);
    else if (IS("unmap"))
        EXPECT(munmap(address, size) == 0);
    else if (IS("stretch"))
        EXPECT(mremap(address, size, c * PAGE, 0) == address);
    else if (IS("refused"))
        EXPECT(mremap(address, size, c * PAGE, 0) == MAP_FAILED);
    else
        EXPECT(IS("move") && mremap(address, size, size, MREMAP_MAYMOVE | MREMAP_FIXED,
                                    AREA + c * PAGE) == AREA + c * PAGE);
}

static void obey(const char *word, long a, long b, long c)
{
    if (IS("begin"))
        heapsake_phase_begin(names[a]);
    else if (IS("end"))
        heapsake_phase_end();
    else if (IS("push"))
        heapsake_owner_push(names[a]);
    else if (IS("pop"))
        heapsake_owner_pop();
    else if (IS("backing"))
        make_backing(a, b);
    else if (IS("piece"))
        make_piece(regions[a] + b, c);
    else if (IS("unpiece"))
        heapsake_pool_free(regions[a] + b);
    else if (IS("retag"))
        heapsake_retag(regions[a] + b, names[c]);
    else if (IS("break"))
        move_break(a);
    else
        change_mappings(word, AREA + a * PAGE, b * PAGE, c);
}

int main(int argc, char **argv)
{
    (void)argc;
    int file = open(argv[0], O_RDONLY);
    for (ssize_t size = 0, got = 1; got > 0; size += got)
        got = read(STDIN_FILENO, script + size, sizeof script - 1 - size);

    long skipped = 0;
    for (char *line = strtok(script, "\n"); line; line = strtok(NULL, "\n")) {
        const char *word = strsep(&line, " ");
        long a = strtol(line, &line, 10), b = strtol(line, &line, 10), c = strtol(line, &line, 10);
        pid_t child;
        if (skipped) {
            skipped--;
        } else if (IS("exit")) {
            break;
        } else if (!IS("fork")) {
            obey(word, a, b, IS("map_file") ? file : c);
        } else if ((child = fork())) {
            expect_exit(child, 0);
            skipped = a;
        }
    }
    return 0;
}
