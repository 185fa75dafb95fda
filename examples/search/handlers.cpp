#include "handlers.h"

#include <utility>

namespace
{
constexpr size_t hits_per_page = 20;
}

Response LoginHandler::handle(const std::shared_ptr<Connection> &connection, Request request)
{
    auto session = std::make_shared<Session>();
    session->user = request.parameters.at("user");
    session->token = "token-of-" + session->user + "-" + std::to_string(++logins_);
    session->connection = connection;
    connection->session = session;
    return {200, session->token};
}

Response SearchHandler::handle(const std::shared_ptr<Connection> &connection, Request request)
{
    if (!connection->session)
        return {401, "log in first"};

    const std::string &word = request.parameters.at("q"), &page = request.parameters.at("page");
    const std::string key = connection->session->user + "?q=" + word + "&page=" + page;
    auto &cached = cache_[key];
    if (!cached) {
        auto result = std::make_shared<SearchResult>();
        result->query = word;
        result->hits = index_.find(word, std::stoul(page) * hits_per_page, hits_per_page);
        cached = std::move(result);
    }

    std::string text;
    for (const Hit &hit : cached->hits)
        text += hit.document->title + ": " + hit.snippet + "\n";
    return {200, text};
}

Response UploadHandler::handle(const std::shared_ptr<Connection> &connection, Request request)
{
    if (!connection->session)
        return {401, "log in first"};

    // Mistake: the subscriber needs only the body's size, and is never removed.
    bus_.subscribe("flushed", [this, request = std::move(request)](int copies) {
        stored_bytes_ += request.body.size() * static_cast<size_t>(copies);
    });
    return {202, "accepted"};
}
