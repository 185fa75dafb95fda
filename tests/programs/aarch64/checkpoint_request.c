/* Asks for a checkpoint as `ctl` would. An emulator renumbers the signals from outside. */
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../hazards/expect.h"
#include "format/spool.h"

int main(void)
{
    glob_t files;
    const char *folder = getenv(VARIABLE_OUTPUT);
    EXPECT(folder && chdir(folder) == 0 && glob("*" SPOOL_SUFFIX, 0, NULL, &files) == 0);
    struct spool_control *control = mmap(NULL, SPOOL_PAGE, PROT_READ | PROT_WRITE, MAP_SHARED,
                                         open(files.gl_pathv[0], O_RDWR), 0);
    EXPECT(control != MAP_FAILED);
    memcpy(control->checkpoint_name, "requested", sizeof "requested");
    control->asked++;
    EXPECT(syscall(SYS_rt_tgsigqueueinfo, getpid(), gettid(), CHECKPOINT_REQUEST_SIGNAL,
                   &(siginfo_t){.si_code = SI_QUEUE}) == 0);
    EXPECT(control->served == 1);
    return 0;
}
