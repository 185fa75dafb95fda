/* usage: holder FILE
 * Exits with the file's bytes in a live block. */
#include <fcntl.h>

#include "../hazards/expect.h"

enum {
    BYTES_MAX = 16384
};

static char *held;

int main(int argc, char **argv)
{
    held = calloc(1, BYTES_MAX);
    EXPECT(argc == 2 && read(open(argv[1], O_RDONLY), held, BYTES_MAX) > 0);
    return 0;
}
