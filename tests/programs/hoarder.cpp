// usage: hoarder [wait|lose]
//
// A service whose first heap is larger than the one that it has at its last checkpoint. It then
// fills `sessions` up to 256 MiB, and ends by SIGKILL, unless the OOM killer comes first. With
// `wait` it reads a line before that, and with `lose` it leaks the sessions instead.
#include <heapsake.h>
#include <signal.h>
#include <unistd.h>

#include <cstdio>
#include <list>
#include <string_view>
#include <vector>

struct Session {
    char buffer[64 << 10] = {1};
};

struct Service {
    std::vector<char> index;
    std::list<Session> sessions;
} service;

static void open_sessions(int count)
{
    while (count--)
        service.sessions.emplace_back();
}

static void lose_sessions(int count)
{
    while (count--)
        new Session;
}

static void pause_at_checkpoint(bool waits)
{
    heapsake_checkpoint("serving");
    usleep(300000); // long enough for `record` to store a reading
    if (waits) {
        puts("waiting");
        fflush(stdout);
        getchar();
    }
}

int main(int argc, char **argv)
{
    std::string_view way = argc > 1 ? argv[1] : "";
    service.index.assign(8 << 20, 1);
    heapsake_checkpoint("indexed");
    std::vector<char>().swap(service.index);
    heapsake_phase_begin("serve");
    for (int count : {64, 4032}) {
        if (way == "lose")
            lose_sessions(count);
        else
            open_sessions(count);
        if (count == 64)
            pause_at_checkpoint(way == "wait");
    }
    raise(SIGKILL);
}
