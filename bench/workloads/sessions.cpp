// A threaded server without the network: workers parse requests into maps of strings, and keep
// their users' sessions in a shared table. Any worker may free what another has made.
#include <array>
#include <cstdio>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <random>
#include <sstream>
#include <string>
#include <thread>
#include <unordered_map>
#include <vector>

namespace
{

constexpr int WORKERS = 4, REQUESTS_EACH = 100000, USERS = 20000, REMEMBERED_REQUESTS = 4;

struct Request {
    std::string path;
    std::map<std::string, std::string> headers;
};

struct Session {
    std::mutex lock;
    std::deque<std::shared_ptr<const Request>> recent;
};

class Sessions
{
    struct Shard {
        std::mutex lock;
        std::unordered_map<std::string, std::shared_ptr<Session>> by_user;
    };
    std::array<Shard, 64> shards;

    Shard &shard_of(const std::string &user)
    {
        return shards[std::hash<std::string>{}(user) % shards.size()];
    }

  public:
    std::shared_ptr<Session> open(const std::string &user)
    {
        Shard &shard = shard_of(user);
        std::lock_guard guard(shard.lock);
        auto &session = shard.by_user[user];
        if (!session)
            session = std::make_shared<Session>();
        return session;
    }

    void close(const std::string &user)
    {
        Shard &shard = shard_of(user);
        std::lock_guard guard(shard.lock);
        shard.by_user.erase(user);
    }
};

std::string next_request(std::mt19937 &random)
{
    std::string text = random() % 16 ? "/catalogue/items/" + std::to_string(random()) : "/logout";
    text += "\nauthorization:bearer-of-user-" + std::to_string(random() % USERS);
    for (unsigned i = 0, count = random() % 5; i < count; i++)
        text += "\nx-option-" + std::to_string(i) + ":" + std::string(random() % 60, 'v');
    return text;
}

std::shared_ptr<const Request> parse(const std::string &text)
{
    auto request = std::make_shared<Request>();
    std::istringstream lines(text);
    std::getline(lines, request->path);
    for (std::string line; std::getline(lines, line);) {
        size_t colon = line.find(':');
        request->headers[line.substr(0, colon)] = line.substr(colon + 1);
    }
    return request;
}

std::string answer(Sessions &sessions, const std::shared_ptr<const Request> &request)
{
    const std::string &user = request->headers.at("authorization");
    if (request->path == "/logout") {
        sessions.close(user);
        return "goodbye, " + user;
    }
    auto session = sessions.open(user);
    std::lock_guard guard(session->lock);
    session->recent.push_back(request);
    if (session->recent.size() > REMEMBERED_REQUESTS)
        session->recent.pop_front();
    std::ostringstream page;
    for (const auto &earlier : session->recent)
        page << "<li>" << earlier->path << ' ' << earlier->headers.size();
    return page.str();
}

} // namespace

int main()
{
    Sessions sessions;
    std::array<size_t, WORKERS> sent{};
    std::vector<std::thread> workers;
    workers.reserve(WORKERS);
    for (int worker = 0; worker < WORKERS; worker++)
        workers.emplace_back([&, worker] {
            std::mt19937 random(worker);
            size_t bytes = 0;
            for (int i = 0; i < REQUESTS_EACH; i++)
                bytes += answer(sessions, parse(next_request(random))).size();
            sent[worker] = bytes;
        });
    for (int worker = 0; worker < WORKERS; worker++) {
        workers[worker].join();
        std::printf("%zu\n", sent[worker]);
    }
}
