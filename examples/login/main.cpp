// Serves one login, whose form it reads from stdin. The password should then be gone from memory,
// and is not. docs/guides/secret.md finds the copies.
#include <heapsake.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string>
#include <string_view>
#include <vector>

namespace
{

struct Request {
    std::string form;
};

struct AuditEntry {
    std::string summary;
    bool accepted;
};

struct Server {
    std::vector<AuditEntry> audit_log;
};

Request receive()
{
    Request request{std::string(256, '\0')};
    const ssize_t size = read(STDIN_FILENO, request.form.data(), request.form.size());
    request.form.resize(size > 0 ? static_cast<size_t>(size) : 0);
    return request;
}

std::string_view field(const Request &request, std::string_view prefix)
{
    const std::string_view form = request.form;
    const size_t found = form.find(prefix);
    if (found == std::string_view::npos)
        return {};
    const size_t start = found + prefix.size();
    return form.substr(start, form.find_first_of("&\n", start) - start);
}

void log_in(Server &server)
{
    Request request = receive();
    heapsake_checkpoint("received");
    // A real server would compare a hash.
    const bool accepted = !field(request, "user=").empty() && !field(request, "password=").empty();
    server.audit_log.push_back({request.form, accepted});
}

} // namespace

int main()
{
    Server server;
    log_in(server);
    heapsake_checkpoint("done");
    std::puts(server.audit_log.back().accepted ? "accepted" : "refused");
    return 0;
}
