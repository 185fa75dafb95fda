// Tells the parts of the service about events, by topic.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <utility>
#include <vector>

class EventBus
{
  public:
    using Subscriber = std::function<void(int)>;

    void subscribe(const std::string &topic, Subscriber subscriber)
    {
        subscribers_[topic].push_back(std::move(subscriber));
    }

    void publish(const std::string &topic, int value)
    {
        for (const Subscriber &subscriber : subscribers_[topic])
            subscriber(value);
    }

  private:
    std::map<std::string, std::vector<Subscriber>> subscribers_;
};
