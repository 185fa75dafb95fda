/* Exits with 3 at once. Its child waits until it is an orphan, says so, waits for the test, and
 * allocates. */
#include "expect.h"

int main(void)
{
    int parent_alive[2];
    char byte;
    EXPECT(pipe(parent_alive) == 0);
    if (fork())
        return 3;
    close(parent_alive[1]);
    EXPECT(read(parent_alive[0], &byte, 1) == 0);
    SAY("orphaned\n");
    await_test();
    churn(10, 64);
    return 0;
}
