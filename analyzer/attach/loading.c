#include "attach/loading.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/text.h"
#include "record/environment.h"
#include "record/proc.h"

/* The loader remembers a library by this name, so it must be one that no program will use. */
#define MEMFD_PATH "/proc/thread-self/fd/./%ld"
#define OR_RECORD "start it under `heapsake record`"

enum {
    /* A module's first page has its headers and its build-id, and then symbols. */
    IDENTITY_BYTES = 4096,
    MESSAGE_BYTES = 512
};

int loading_open(struct loading *loading, struct error *error)
{
    *loading = (struct loading){.path = environment_find_shim(error)};
    if (!loading->path)
        return -1;
    int fd = open(loading->path, O_RDONLY | O_CLOEXEC);
    struct stat status = {0};
    bool is_whole = fd >= 0 && fstat(fd, &status) == 0 && status.st_size >= IDENTITY_BYTES;
    loading->size = status.st_size;
    loading->bytes = allocate(loading->size + 1, 1);
    is_whole = is_whole && read(fd, loading->bytes, loading->size) == status.st_size;
    if (fd >= 0)
        close(fd);
    return is_whole ? 0 : fail(error, "cannot read %s: reinstall heapsake", loading->path);
}

void loading_close(struct loading *loading)
{
    free(loading->path);
    free(loading->bytes);
}

size_t loading_data_size(const struct loading *loading)
{
    return strlen(loading->path) + sizeof MEMFD_PATH + sizeof "2147483647";
}

uint64_t loading_entry(const struct loading *loading, const struct target *target)
{
    char page[IDENTITY_BYTES];
    ARRAY_EACH (mapping, &target->mappings)
        if (!mapping->offset && strstr(mapping->path, "libheapsake") &&
            target_read(target, mapping->start, page, sizeof page) &&
            memcmp(page, loading->bytes, sizeof page) == 0) {
            uint64_t entry = mapping->start + ((const Elf64_Ehdr *)loading->bytes)->e_entry;
            const struct target_mapping *code = target_mapping_at(target, entry);
            if (code && code->executable)
                return entry;
        }
    return 0;
}

/* The last of the four ids in a line of its status is the one for files. */
static unsigned long file_id(const struct target *target, const char *key)
{
    AUTO_FREE char *ids = proc_status_text(target->pid, target->tid, key);
    const char *last = ids ? strrchr(ids, '\t') : NULL;
    return last ? strtoul(last, NULL, 10) : 0;
}

/* Goes by the modes alone. A file that only some other right opens counts as hidden. */
static bool may_read(const struct target *target, const char *root, const char *path)
{
    uid_t user = file_id(target, "Uid");
    gid_t group = file_id(target, "Gid");
    for (const char *end = path; *end;) {
        end = strchrnul(end + 1, '/');
        AUTO_FREE char *part = format_string("%s%.*s", root, (int)(end - path), path);
        struct stat status;
        if (lstat(part, &status) != 0 ||
            !(*end ? S_ISDIR(status.st_mode) : S_ISREG(status.st_mode)))
            return false;
        int shift = status.st_uid == user ? 6 : status.st_gid == group ? 3 : 0;
        if (!(status.st_mode >> shift & (*end ? S_IXOTH : S_IROTH)))
            return false;
    }
    return true;
}

static bool is_the_shim(const struct loading *loading, const char *path)
{
    char page[IDENTITY_BYTES];
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    bool is_same = fd >= 0 && read(fd, page, sizeof page) == sizeof page &&
                   memcmp(page, loading->bytes, sizeof page) == 0;
    if (fd >= 0)
        close(fd);
    return is_same;
}

static bool forbids_code(const char *path)
{
    struct statvfs mount;
    return statvfs(path, &mount) == 0 && mount.f_flag & ST_NOEXEC;
}

static bool has_proc(const char *root)
{
    AUTO_FREE char *path = format_string("%s/proc", root);
    struct statfs mount;
    return statfs(path, &mount) == 0 && mount.f_type == PROC_SUPER_MAGIC;
}

static int check_libc(const struct target_code *code, struct error *error)
{
    const struct target *target = code->target;
    const struct target_module *libc = target_code_module(code, ROLE_LIBC);
    const struct target_module *program = target_code_module(code, ROLE_PROGRAM);
    if (!libc && !target_auxiliary(target, AT_BASE))
        return target_refuse(target, error,
                             "it is a static program, which cannot load a library: link it "
                             "dynamically");
    if (!libc || !code->can_unwind)
        return target_refuse(target, error,
                             "it does not run on the 64-bit glibc, which the shim needs: build it "
                             "for that");
    if (!target_code_export(libc, "_dl_find_object"))
        return target_refuse(target, error, "its glibc is older than 2.35, which the shim needs");
    if (program && target_code_export(program, "malloc"))
        return target_refuse(
            target, error,
            "it has a malloc of its own, whose calls cannot be redirected: link its "
            "allocator as a shared library");
    return 0;
}

int loading_plan(struct loading *loading, const struct target_code *code, struct error *error)
{
    const struct target *target = code->target;
    if (check_libc(code, error) < 0)
        return -1;
    if (target_code_module(code, ROLE_SHIM))
        return target_refuse(target, error,
                             "it has the shim of another version of heapsake: use that version, or "
                             "restart the process");
    AUTO_FREE char *root = target_path(target, "root");
    AUTO_FREE char *seen = format_string("%s%s", root, loading->path);
    loading->from_memory = !may_read(target, root, loading->path) || !is_the_shim(loading, seen);
    if (forbids_code(loading->from_memory ? root : seen))
        return target_refuse(target, error,
                             "its sandbox does not let it run code from %s, as with systemd's "
                             "NoExecPaths=: install heapsake in a folder that it may read and that "
                             "ExecPaths= lists, such as /usr/lib",
                             loading->path);
    if (loading->from_memory && !has_proc(root))
        return target_refuse(target, error,
                             "it can read neither %s nor /proc: copy that file to the same path "
                             "under %s",
                             loading->path, root);
    return 0;
}

/* dlerror's result is lost, but it has left a pointer to the message on the stack below. */
static int explain_failure(const struct target_code *code, struct tracee *tracee, const char *path,
                           struct error *error)
{
    const struct target *target = code->target;
    uint64_t words[IDENTITY_BYTES / sizeof(uint64_t)] = {0};
    uint64_t dlerror = target_code_export(target_code_module(code, ROLE_LIBC), "dlerror");
    char message[MESSAGE_BYTES] = "", text[MESSAGE_BYTES];
    if (dlerror && tracee_call(tracee, dlerror, (uint64_t[3]){0}, &(long){0}))
        target_read(target, tracee->frame - sizeof words, words, sizeof words);
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        memset(text, 0, sizeof text);
        target_read(target, words[i], text, sizeof text - 1);
        if (strstr(text, path) && strlen(text) > MAX(strlen(message), strlen(path)))
            memcpy(message, text, sizeof message);
    }
    return target_refuse(target, error, "its loader refused the shim (%s): " OR_RECORD,
                         *message ? message : "for a reason that it did not give");
}

static bool fill_memfd(const struct loading *loading, const struct tracee *tracee, long memfd)
{
    AUTO_FREE char *path = format_string("/proc/%d/fd/%ld", tracee->tid, memfd);
    int fd = open(path, O_WRONLY | O_CLOEXEC | O_NONBLOCK);
    /* The process could have put some other file there, and only a memfd has seals. */
    bool is_full = fd >= 0 && fcntl(fd, F_GET_SEALS) == 0 &&
                   write(fd, loading->bytes, loading->size) == (ssize_t)loading->size;
    if (fd >= 0)
        close(fd);
    return is_full;
}

static bool call_with_text(struct tracee *tracee, uint64_t function, const char *text,
                           const uint64_t arguments[3], long *system_result)
{
    return tracee_write(tracee, tracee->data, text, strlen(text) + 1) &&
           tracee_call(tracee, function, arguments, system_result);
}

static uint64_t load_file(const struct loading *loading, const struct target_code *code,
                          struct tracee *tracee, const char *path, struct error *error)
{
    uint64_t dlopen = target_code_export(target_code_module(code, ROLE_LIBC), "dlopen");
    if (!dlopen ||
        !call_with_text(tracee, dlopen, path, (uint64_t[3]){tracee->data, RTLD_NOW}, &(long){0})) {
        target_refuse(code->target, error,
                      "it ended, was stopped or hung while it loaded the shim");
        return 0;
    }
    struct target now = {.pid = code->target->pid};
    target_refresh(&now);
    uint64_t entry = loading_entry(loading, &now);
    target_close(&now);
    if (!entry)
        explain_failure(code, tracee, path, error);
    return entry;
}

uint64_t loading_run(const struct loading *loading, const struct target_code *code,
                     struct tracee *tracee, struct error *error)
{
    if (!loading->from_memory)
        return load_file(loading, code, tracee, loading->path, error);
    /* libc's own close could end a thread that is being cancelled. */
    uint64_t syscall = target_code_export(target_code_module(code, ROLE_LIBC), "syscall"),
             entry = 0;
    long memfd = -ESRCH;
    if (syscall)
        call_with_text(
            tracee, syscall, basename(loading->path),
            (uint64_t[3]){SYS_memfd_create, tracee->data, MFD_CLOEXEC | MFD_ALLOW_SEALING}, &memfd);
    AUTO_FREE char *path = format_string(MEMFD_PATH, memfd);
    if (memfd >= 0 && fill_memfd(loading, tracee, memfd))
        entry = load_file(loading, code, tracee, path, error);
    else
        target_refuse(
            code->target, error,
            "it cannot read %s, nor take a copy in a memfd (%s): put that file where it can",
            loading->path, strerror(memfd < 0 ? (int)-memfd : errno));
    if (memfd >= 0)
        tracee_call(tracee, syscall, (uint64_t[3]){SYS_close, memfd}, &(long){0});
    return entry;
}
