#include "output/heap_text.h"

void print_gaps(struct terminal *terminal, const struct run *run)
{
    ARRAY_EACH (gap, &run->gaps)
        terminal_line(terminal, STYLE_BAD, "The trace is incomplete: %s.", *gap);
}

void print_process_title(struct terminal *terminal, const struct run *run,
                         const struct process *process)
{
    AUTO_FREE char *command = describe_command(process);
    if (run->processes.count > 1)
        terminal_heading(terminal, "%s  (pid %u)", command, process->facts.pid);
}
