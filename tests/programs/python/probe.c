/* What a Python program cannot do by itself, for ctypes to call. */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/time.h>

/* The running interpreter has these. */
void *PyThreadState_Get(void);
void *PyThreadState_Swap(void *state);
void *Py_NewInterpreter(void);
void Py_EndInterpreter(void *state);
int PyRun_SimpleStringFlags(const char *source, void *flags);

void allocate(size_t size)
{
    free(malloc(size));
}

void call_back(void (*callback)(void))
{
    callback();
}

static void *start(void *callback)
{
    call_back((void (*)(void))callback);
    return NULL;
}

void call_back_in_thread(void (*callback)(void))
{
    pthread_t thread;
    pthread_create(&thread, NULL, start, (void *)callback);
    pthread_join(thread, NULL);
}

int run_in_subinterpreter(const char *source)
{
    void *outer = PyThreadState_Get(), *inner = Py_NewInterpreter();
    int result = PyRun_SimpleStringFlags(source, NULL);
    Py_EndInterpreter(inner);
    PyThreadState_Swap(outer);
    return result;
}

void allocate_for_ever(void)
{
    for (;;)
        allocate(100);
}

static long pause_microseconds;

static void set_alarm(void)
{
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, pause_microseconds}}, NULL);
}

static void on_alarm(int signal)
{
    (void)signal;
    allocate(1); /* NOLINT: unsafe, but glibc's cache of each thread has such a block ready */
    set_alarm(); /* NOLINT: it makes one system call */
}

/* With 0, it stops. */
void allocate_in_handlers(long microseconds)
{
    allocate(1);
    signal(SIGALRM, on_alarm);
    pause_microseconds = microseconds;
    set_alarm();
}
