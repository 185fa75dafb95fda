#include <malloc.h>

#include "cmd/command.h"
#include "config.h"

static const struct command *const commands[] = {
    &explain_cmd, &record_cmd, &attach_cmd, &ctl_cmd,      &report_cmd, &view_cmd,
    &why_cmd,     &diff_cmd,   &check_cmd,  &policy_cmd,   &bench_cmd,  &compare_cmd,
    &export_cmd,  &watch_cmd,  &pack_cmd,   &symbolize_cmd};

static void print_overview(FILE *out)
{
    fputs("usage: heapsake COMMAND [OPTION]...\n\n"
          "A heap tracer: exact peaks by phase and owner, and what still holds a payload.\n\n",
          out);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(out, "  %-11s%s\n", commands[i]->name, commands[i]->summary);
    fputs(
        "\n`heapsake COMMAND --help` describes each, and `heapsake --version` gives the version.\n"
        "`record` ends with its program's exit status. The others exit with 0 if all is fine, 1 if "
        "a\n"
        "rule is broken, 2 for wrong usage or an unreadable input, and 3 if there is no verdict.\n"
        "\nExample:\n"
        "  heapsake explain -- ./server\n"
        "  heapsake record --scan -o run.trace -- ./server\n"
        "  heapsake report run.trace\n"
        "  heapsake why run.trace --leaks\n",
        out);
}

static const struct command *find_command(const char *name)
{
    struct spelling spelling = {.word = name};
    for (size_t i = 0; i < COUNT_OF(commands); i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        spelling_offer(&spelling, commands[i]->name);
    }
    spelling_offer(&spelling, "--help");
    spelling_offer(&spelling, "--version");
    wrong_usage("there is no command \"%s\"%s", name, spelling_hint(&spelling, "").text);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_overview(stderr);
        return STATUS_UNUSABLE;
    }
    bool help = !strcmp(argv[1], "help") || !strcmp(argv[1], "--help") || !strcmp(argv[1], "-h");
    if (help && argc > 2) {
        print_help(find_command(argv[2]));
    } else if (help) {
        print_overview(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        puts(PACKAGE_STRING);
    } else {
        current_command = find_command(argv[1]);
        return current_command->run(argc - 1, argv + 1);
    }
    return STATUS_FINE;
}

int main(int argc, char **argv)
{
    /* By default the threshold rises, and large arrays that are freed stay in memory. */
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    int status = dispatch(argc, argv);
    if (fflush(stdout) != 0)
        give_up("cannot write the output: %m");
    if (ferror(stdout)) /* An earlier write failed, and its errno is gone. */
        give_up("cannot write the output: its disk is full, or its reader has gone");
    return status;
}
