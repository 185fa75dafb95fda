/* usage: daemon by-hand|libc|retitled FOLDER
 * Becomes a daemon, opens files in FOLDER under the lowest descriptors, and then allocates. */
#include <fcntl.h>
#include <string.h>

#include "expect.h"

enum {
    FILES = 16,
    ROUNDS = 200000
};

/* As servers do to change what ps shows: the title takes the place of the environment. */
static void retitle(void)
{
    for (char **variable = environ; *variable; variable++) {
        char *original = *variable;
        *variable = strdup(original);
        memset(original, 0, strlen(original));
    }
}

static void detach_by_hand(void)
{
    if (fork())
        exit(0);
    EXPECT(setsid() > 0);
    if (fork())
        _exit(0);
}

int main(int argc, char **argv)
{
    EXPECT(argc == 3);
    if (strcmp(argv[1], "retitled") == 0)
        retitle();
    if (strcmp(argv[1], "libc") == 0)
        EXPECT(daemon(0, 0) == 0);
    else
        detach_by_hand();
    EXPECT(chdir(argv[2]) == 0);
    closefrom(0);
    for (int fd = 0; fd < FILES; fd++)
        EXPECT(open((char[]){(char)('a' + fd), '\0'}, O_RDWR | O_CREAT, 0600) == fd);
    churn(ROUNDS, 17);
    for (int fd = 0; fd < FILES; fd++)
        EXPECT(write(fd, "mine", 4) == 4);
    EXPECT(dup(0) == FILES);
    return 0;
}
