#include "cmd/scratch.h"

#include <fcntl.h>
#include <ftw.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cmd/command.h"
#include "record/child.h"

static char *scratch_folder;
static ARRAY(char *) scratch_paths;
static int cleaner_socket = -1;

static const char *temporary_folder(void)
{
    const char *folder = getenv("TMPDIR");
    return folder && *folder ? folder : P_tmpdir;
}

bool scratch_is_writable(void)
{
    return access(temporary_folder(), W_OK | X_OK) == 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

static void remove_scratch(void)
{
    nftw(scratch_folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
    send(cleaner_socket, "", 1, MSG_NOSIGNAL);
}

/* No handler runs after SIGKILL, so another process removes the folder if the socket closes with no
 * byte sent. It has its own session, which Ctrl-C does not reach. It is orphaned by a second fork,
 * since a recording waits for every child. As process 1 we would adopt it, so we start none. */
static void start_cleaner(void)
{
    int ends[2];
    descriptors_fill_standard();
    if (getpid() == 1 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    pid_t child = fork();
    if (child == 0) {
        setsid();
        if (fork() != 0 || dup2(ends[1], STDIN_FILENO) < 0)
            _exit(0);
        closefrom(STDIN_FILENO + 1);
        if (read(STDIN_FILENO, &(char){0}, 1) == 0)
            remove_scratch();
        _exit(0);
    }
    if (child > 0)
        waitpid(child, NULL, 0);
    close(ends[1]);
    cleaner_socket = ends[0];
}

const char *scratch_path(const char *name)
{
    if (!scratch_folder) {
        scratch_folder = format_string("%s/heapsake-XXXXXX", temporary_folder());
        if (!mkdtemp(scratch_folder))
            give_up("cannot make a folder in %s: %m; set TMPDIR to another", temporary_folder());
        start_cleaner();
        atexit(remove_scratch);
    }
    array_push(&scratch_paths, format_string("%s/%s", scratch_folder, name));
    return *array_last(&scratch_paths);
}

static const char *path_of_descriptor(int fd)
{
    array_push(&scratch_paths, format_string("/proc/self/fd/%d", fd));
    return *array_last(&scratch_paths);
}

static const char *hold_if_recorded(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd > STDERR_FILENO && is_being_recorded(fd))
        return path_of_descriptor(fd);
    if (fd >= 0)
        close(fd);
    return NULL;
}

const char *copy_of_pipe(const char *path)
{
    struct stat status;
    bool is_input = strcmp(path, STANDARD_INPUT) == 0;
    if (is_input ? isatty(STDIN_FILENO) : stat(path, &status) != 0 || !S_ISFIFO(status.st_mode))
        return is_input ? NULL : hold_if_recorded(path);
    /* The copy loses its name at once, and stays open until the command ends. */
    AUTO_FREE char *name = format_string("%s/heapsake-XXXXXX", temporary_folder());
    int created = mkostemp(name, O_CLOEXEC);
    if (created < 0 || unlink(name) != 0)
        give_up("cannot make a file in %s: %m; set TMPDIR to another", temporary_folder());
    int kept = fcntl(created, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    char buffer[1 << 16];
    FILE *from = is_input ? stdin : fopen(path, "re"), *to = from ? fdopen(created, "w") : NULL;
    for (size_t size; to && !ferror(to) && (size = fread(buffer, 1, sizeof buffer, from));)
        fwrite(buffer, 1, size, to);
    if (!to || ferror(from) || ferror(to) || fclose(to) != 0 || (!is_input && fclose(from) != 0))
        give_up("cannot copy %s to %s: %m", is_input ? "the standard input" : path,
                temporary_folder());
    return path_of_descriptor(kept);
}
