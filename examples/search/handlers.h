// A handler answers the requests for one path.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "event_bus.h"
#include "http.h"
#include "index.h"

struct Session;

struct Connection {
    std::string peer;
    std::vector<char> read_buffer;
    std::shared_ptr<Session> session;
};

struct Session {
    std::string user;
    std::string token;
    std::shared_ptr<Connection> connection; // Mistake: this should be a weak_ptr.
};

class Handler
{
  public:
    virtual ~Handler() = default;
    virtual Response handle(const std::shared_ptr<Connection> &connection, Request request) = 0;
};

class LoginHandler : public Handler
{
  public:
    Response handle(const std::shared_ptr<Connection> &connection, Request request) override;

  private:
    unsigned logins_ = 0;
};

struct SearchResult {
    std::string query;
    std::vector<Hit> hits;
};

class SearchHandler : public Handler
{
  public:
    explicit SearchHandler(const Index &index) : index_(index)
    {
    }
    Response handle(const std::shared_ptr<Connection> &connection, Request request) override;

  private:
    const Index &index_;
    // Mistake: nothing is ever evicted.
    std::unordered_map<std::string, std::shared_ptr<const SearchResult>> cache_;
};

class UploadHandler : public Handler
{
  public:
    explicit UploadHandler(EventBus &bus) : bus_(bus)
    {
    }
    Response handle(const std::shared_ptr<Connection> &connection, Request request) override;

  private:
    EventBus &bus_;
    size_t stored_bytes_ = 0;
};
