// A search service with four mistakes, each marked "Mistake" in the source: a cache that never
// evicts, closures that keep whole requests, a cycle of shared_ptrs, and an export that is built in
// memory. The clients are simulated.
//
//     c++ -std=c++17 -g -O2 -pthread *.cpp -o search
//     heapsake explain -- ./search [CLIENTS]
#include <heapsake.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <thread>

#include "server.h"

namespace
{

constexpr unsigned documents = 300, words_per_document = 120, vocabulary = 400;
constexpr unsigned searches_per_client = 4, clients_per_upload = 20;
constexpr size_t upload_size = size_t{64} * 1024;
constexpr std::chrono::milliseconds time_between_clients{2};

// The same words in every run, and with every standard library.
class Words
{
  public:
    std::string next()
    {
        state_ = state_ * 1664525 + 1013904223;
        return "word" + std::to_string((state_ >> 8) % vocabulary);
    }

  private:
    uint32_t state_ = 1;
};

Index load_index(Words &words)
{
    Index index;
    for (unsigned number = 0; number < documents; number++) {
        std::string text = words.next();
        for (unsigned i = 1; i < words_per_document; i++)
            text += " " + words.next();
        index.add("Annual report, volume " + std::to_string(number), std::move(text));
    }
    return index;
}

// One client connects, logs in, searches, perhaps uploads, and hangs up.
size_t visit(Server &server, Words &words, unsigned client)
{
    std::this_thread::sleep_for(time_between_clients);
    const auto connection = Server::accept("client-" + std::to_string(client) + ".example.org");
    const std::string user = "user-" + std::to_string(client) + "@example.org";
    size_t received = server.serve(connection, {"/login", {{"user", user}}, {}}).text.size();

    for (unsigned i = 0; i < searches_per_client; i++) {
        Request search{"/search", {{"q", words.next()}, {"page", std::to_string(i % 2)}}, {}};
        received += server.serve(connection, std::move(search)).text.size();
    }
    if (client % clients_per_upload == 0) {
        Request upload{"/upload", {{"name", "notes.txt"}}, std::vector<char>(upload_size, 'x')};
        received += server.serve(connection, std::move(upload)).text.size();
    }
    return received;
}

} // namespace

int main(int argc, char **argv)
{
    const unsigned long clients = argc > 1 ? std::strtoul(argv[1], nullptr, 10) : 500;
    Words words;
    const auto server = std::make_unique<Server>(load_index(words));
    size_t received = 0;
    unsigned client = 0;

    for (; client < clients / 5; client++)
        received += visit(*server, words, client);
    server->flush();
    heapsake_checkpoint("warm");

    received += server->export_index();
    for (; client < clients; client++)
        received += visit(*server, words, client);
    server->flush();
    heapsake_checkpoint("busy");

    std::printf("%u clients received %zu bytes\n", client, received);
    return 0;
}
