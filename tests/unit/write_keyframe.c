/* usage: write-keyframe TRACE CUT HISTORY >HEAD
 *
 * Writes what `record --max-size` would put in place of a trace's first CUT bytes, and prints where
 * the rest goes on. So a test can choose the moment, and compare with the very same run. */
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "replay/replay.h"

int main(int argc, char **argv)
{
    struct stat status;
    if (argc != 4 || stat(argv[1], &status) != 0)
        return 2;
    struct shortening request = {argv[1],
                                 STDOUT_FILENO,
                                 .cut = strtoull(argv[2], NULL, 10),
                                 .end = status.st_size,
                                 .wanted_bytes = INT32_MAX,
                                 .most_bytes = INT32_MAX,
                                 .history = strtoull(argv[3], NULL, 10),
                                 .max_bytes = 1 << 30};
    struct error error;
    int result = trace_shorten(&request, &error);
    if (result < 0)
        fprintf(stderr, "%s\n", error.message);
    else
        fprintf(stderr, "%" PRIu64 "\n", request.position);
    return result < 0;
}
