#include "output/heap_text.h"

void print_gaps(struct terminal *terminal, const struct run *run)
{
    ARRAY_EACH (gap, &run->gaps)
        terminal_line(terminal, STYLE_BAD, "The trace is incomplete: %s.", *gap);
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
