/* Prints whether the kernel started it in secure mode, as it does a setuid program. */
#include <sys/auxv.h>

#include "expect.h"

int main(void)
{
    churn(1, 10);
    SAY("%lu\n", getauxval(AT_SECURE));
    return 0;
}
