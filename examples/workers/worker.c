#include "worker.h"

#include <err.h>
#include <errno.h>
#include <heapsake.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static bool tell(int socket)
{
    return TEMP_FAILURE_RETRY(send(socket, "", 1, MSG_NOSIGNAL)) == 1;
}

static bool hear(int socket)
{
    char byte;
    return TEMP_FAILURE_RETRY(read(socket, &byte, 1)) == 1;
}

/* A phase belongs to one process, so a forked worker marks its own. It inherits `start`. */
static bool hold(const struct worker *worker, const char *next_phase)
{
    if (worker->is_process)
        heapsake_phase_end();
    bool released = tell(worker->own_socket) && hear(worker->own_socket);
    if (worker->is_process)
        heapsake_phase_begin(next_phase);
    return released;
}

/* Null unless it reached the end. */
static void *live(void *argument)
{
    const struct worker *worker = argument;
    json_object *index = hold(worker, "work") ? job_run(&worker->job) : NULL;
    bool finished = index && hold(worker, "stop");
    json_object_put(index);
    close(worker->own_socket);
    return finished ? argument : NULL;
}

static void start_process(struct worker *worker)
{
    worker->pid = fork();
    if (worker->pid < 0)
        err(EXIT_FAILURE, "cannot start a process");
    if (worker->pid == 0) {
        close(worker->socket);
        bool finished = live(worker);
        heapsake_phase_end();
        exit(finished ? EXIT_SUCCESS : EXIT_FAILURE);
    }
    close(worker->own_socket);
}

void worker_start(struct worker *worker)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0)
        err(EXIT_FAILURE, "cannot make a socket");
    worker->socket = ends[0];
    worker->own_socket = ends[1];
    if (worker->is_process) {
        start_process(worker);
        return;
    }
    errno = pthread_create(&worker->thread, NULL, live, worker);
    if (errno)
        err(EXIT_FAILURE, "cannot start a thread");
}

void worker_release(const struct worker *worker)
{
    tell(worker->socket);
}

bool worker_await(const struct worker *worker)
{
    return hear(worker->socket);
}

bool worker_join(const struct worker *worker)
{
    int status;
    void *finished;
    close(worker->socket);
    return worker->is_process ? waitpid(worker->pid, &status, 0) == worker->pid && status == 0
                              : pthread_join(worker->thread, &finished) == 0 && finished;
}
