/* Does one worker's job and keeps the index, so that what is in use at exit is its cost. */
#include "../../../examples/workers/job.h"

json_object *kept;

int main(int argc, char **argv)
{
    kept = job_run(&(struct job){.path = argv[argc - 1]});
    return !kept;
}
