/* usage: exec_chain STEP
 * Allocates 100 + STEP bytes, then becomes itself by the next form of exec. The last exits with 5.
 */
#include <fcntl.h>

#include "expect.h"

int main(int argc, char **argv)
{
    EXPECT(argc == 2);
    int step = argv[1][0] - '0';
    EXPECT(malloc(100 + step));
    char *self = argv[0], next[] = {(char)(argv[1][0] + 1), '\0'};
    char *arguments[] = {self, next, NULL};
    switch (step) {
    case 0:
        return execl(self, self, next, NULL);
    case 1:
        return execle(self, self, next, NULL, environ);
    case 2:
        return execlp(self, self, next, NULL);
    case 3:
        return execv(self, arguments);
    case 4:
        return execve(self, arguments, environ);
    case 5:
        return execvp(self, arguments);
    case 6:
        return execvpe(self, arguments, environ);
    case 7:
        return fexecve(open(self, O_RDONLY | O_CLOEXEC), arguments, environ);
    case 8:
        return execveat(AT_FDCWD, self, arguments, environ, 0);
    default:
        return 5;
    }
}
