#include "symbols_fixture.h"

#include <check.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/memory.h"

static char *folder, *previous_folder;
static uint8_t build_id[64];
static struct module_identity identity;

void fixture_enter(void)
{
    folder = format_string("%s/heapsake-symbols-XXXXXX", getenv("TMPDIR") ?: "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(folder));
    previous_folder = must_exist(getcwd(NULL, 0));
    ck_assert_int_eq(chdir(folder), 0);
    shell("mkdir sources && cp '%s'/* sources", SYMBOLS_PROGRAMS);
}

void fixture_leave(void)
{
    shell("rm -rf '%s'", folder);
    ck_assert_int_eq(chdir(previous_folder), 0);
    free(previous_folder);
    free(folder);
}

__attribute__((format(printf, 1, 0))) static char *run(const char *format, va_list arguments)
{
    AUTO_FREE char *command = NULL;
    ck_assert_int_ge(vasprintf(&command, format, arguments), 0);
    FILE *pipe = popen(command, "r");
    ck_assert_ptr_nonnull(pipe);
    char *output = NULL;
    size_t capacity = 0;
    if (getdelim(&output, &capacity, '\0', pipe) < 0) {
        free(output);
        output = allocate(1, 1);
    }
    ck_assert_msg(pclose(pipe) == 0, "failed: %s", command);
    return output;
}

void shell(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(run(format, arguments));
    va_end(arguments);
}

char *shell_output(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *output = run(format, arguments);
    va_end(arguments);
    return output;
}

void build_program(const char *compiler, const char *source)
{
    shell("%s sources/%s -x c sources/probe.c -o program && ./program > probes", compiler, source);
    identify("program");
}

void identify(const char *path)
{
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    identity = (struct module_identity){
        .path = path,
        .build_id = build_id,
        .file_size = status.st_size,
        .file_mtime_ns = status.st_mtim.tv_sec * 1000000000 + status.st_mtim.tv_nsec,
    };
    AUTO_FREE char *hex =
        shell_output("LC_ALL=C readelf -n '%s' | sed -n 's/.*Build ID: //p'", path);
    for (const char *at = hex; at[0] && at[0] != '\n'; at += 2)
        build_id[identity.build_id_size++] = strtoul((char[]){at[0], at[1], 0}, NULL, 16);
}

const struct module_identity *module_identity(void)
{
    return &identity;
}

struct symbol_file *open_module(void)
{
    return symbol_file_open(&identity, &(struct file_search){.debug_root = "root"});
}

char *build_id_path(void)
{
    char hex[2 * sizeof build_id + 1];
    ck_assert_uint_gt(identity.build_id_size, 1);
    for (size_t i = 0; i < identity.build_id_size; i++)
        sprintf(hex + 2 * i, "%02x", build_id[i]);
    shell("mkdir -p root/.build-id/%.2s", hex);
    return format_string("root/.build-id/%.2s/%s.debug", hex, hex + 2);
}

struct probe probe_named(const char *label)
{
    AUTO_FREE char *text = shell_output("grep '^%s ' probes", label);
    char *rest;
    struct probe probe = {.line = strtoul(text + strlen(label), &rest, 10)};
    probe.address = strtoull(rest, NULL, 16);
    return probe;
}

const char *describe(struct symbol_file *file, uint64_t address)
{
    static char text[4096];
    ck_assert_ptr_nonnull(file);
    text[0] = '\0';
    FILE *stream = fmemopen(text, sizeof text, "w");
    const struct source_location *frames;
    size_t count = symbol_file_resolve(file, address, &frames);
    for (size_t i = 0; i < count; i++) {
        fprintf(stream, "%s%s", i ? " < " : "", frames[i].function ?: "?");
        if (frames[i].file)
            fprintf(stream, " %s:%" PRIu32, basename(frames[i].file), frames[i].line);
    }
    fclose(stream);
    return text;
}
