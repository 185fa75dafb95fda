#include "output/heap_text.h"

void print_gaps(struct terminal *terminal, const struct run *run)
{
    ARRAY_EACH (gap, &run->gaps)
        terminal_line(terminal, STYLE_BAD, "The trace is incomplete: %s.", *gap);
    AUTO_FREE char *late = describe_late_start(run);
    if (late)
        terminal_line(terminal, STYLE_WARNING, "The trace began late: %s.", late);
    CLEANUP(word_list_free) word_list texts = describe_dropped(run);
    ARRAY_EACH (text, &texts)
        terminal_line(terminal, STYLE_WARNING, "Note: %s.", *text);
}

void print_process_title(struct terminal *terminal, const struct run *run,
                         const struct process *process)
{
    AUTO_FREE char *command = describe_command(process);
    if (run->processes.count > 1)
        terminal_heading(terminal, "%s  (pid %u)", command, process->facts.pid);
}
