// Routes each request to its handler, and logs it.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "access_log.h"
#include "handlers.h"

class Server
{
  public:
    explicit Server(Index index) : index_(std::move(index))
    {
        routes_["/login"] = std::make_unique<LoginHandler>();
        routes_["/search"] = std::make_unique<SearchHandler>(index_);
        routes_["/upload"] = std::make_unique<UploadHandler>(bus_);
    }

    static std::shared_ptr<Connection> accept(std::string peer)
    {
        auto connection = std::make_shared<Connection>();
        connection->peer = std::move(peer);
        connection->read_buffer.resize(read_buffer_size);
        return connection;
    }

    Response serve(const std::shared_ptr<Connection> &connection, Request request)
    {
        std::string path = request.path;
        const auto route = routes_.find(path);
        Response response = route == routes_.end()
                                ? Response{404, "no such path"}
                                : route->second->handle(connection, std::move(request));
        log_.write({connection->peer, std::move(path), response.status});
        return response;
    }

    size_t export_index() const
    {
        return index_.concordance().size();
    }

    void flush()
    {
        bus_.publish("flushed", 1);
    }

  private:
    static constexpr size_t read_buffer_size = 4096;

    Index index_;
    EventBus bus_;
    std::map<std::string, std::unique_ptr<Handler>> routes_;
    AccessLog log_;
};
