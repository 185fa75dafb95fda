#include "harness.h"

#include <assert.h>
#include <fcntl.h>
#include <unistd.h>

#include "output/verdict.h"

static char *folder;
static struct names paths;

static void remove_folder(void)
{
    ARRAY_EACH (path, &paths.texts)
        unlink(*path);
    rmdir(folder);
}

const char *scratch_file(const char *name, const void *bytes, size_t size)
{
    if (!folder) {
        folder = mkdtemp(format_string("%s/heapsake-fuzz-XXXXXX", getenv("TMPDIR") ?: "/tmp"));
        assert(folder);
        atexit(remove_folder);
    }
    const char *path = names_format(&paths, "%s/%s", folder, name);
    /* Some file systems write a file out when it is truncated. */
    unlink(path);
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t written = write(fd, bytes, size);
    assert(written == (ssize_t)size);
    close(fd);
    return path;
}

FILE *nowhere(void)
{
    static FILE *out;
    return out = out ?: must_exist(fopen("/dev/null", "we"));
}

struct terminal narrow_terminal(void)
{
    return (struct terminal){nowhere(), .colour = true, .columns = 60, .depth = 4};
}

const struct run *stored_run(void)
{
    static struct run run;
    if (!run.processes.count)
        run_load(&run, STORED_TRACE,
                 &(struct replay_options){.question = question_for(&(struct policy){0}, 5)},
                 &(struct error){0});
    assert(run.processes.count);
    return &run;
}

void print_verdict(const struct judgement *judgement)
{
    struct terminal terminal = narrow_terminal();
    verdict_text(&terminal, judgement);
    json_print(nowhere(), verdict_json(judgement), false);
    verdict_junit(nowhere(), judgement);
    verdict_markdown(nowhere(), judgement, 0);
}

void judge_stored_run(const struct policy *policy)
{
    CLEANUP(judgement_free) struct judgement judgement;
    judge(&judgement, stored_run(), policy, NULL);
    judgement_take_answers(&judgement, &(struct blame){0});
    print_verdict(&judgement);
}
