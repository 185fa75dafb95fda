// Keeps the latest requests and a count for each path. A thread of its own does the work.
#pragma once

#include <condition_variable>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <utility>

class AccessLog
{
  public:
    struct Entry {
        std::string peer;
        std::string path;
        int status;
    };

    AccessLog() : writer_([this] { run(); })
    {
    }

    ~AccessLog()
    {
        {
            const std::lock_guard lock(mutex_);
            stopping_ = true;
        }
        changed_.notify_all();
        writer_.join();
    }

    // Returns once the entry has been taken in.
    void write(Entry entry)
    {
        std::unique_lock lock(mutex_);
        pending_.push_back(std::move(entry));
        changed_.notify_all();
        changed_.wait(lock, [this] { return pending_.empty(); });
    }

  private:
    static constexpr size_t kept_entries = 200;

    void run()
    {
        std::unique_lock lock(mutex_);
        while (!stopping_) {
            for (; !pending_.empty(); pending_.pop_front()) {
                counts_[pending_.front().path]++;
                recent_.push_back(std::move(pending_.front()));
                if (recent_.size() > kept_entries)
                    recent_.pop_front();
            }
            changed_.notify_all();
            changed_.wait(lock);
        }
    }

    std::mutex mutex_;
    std::condition_variable changed_;
    std::deque<Entry> pending_, recent_;
    std::map<std::string, long> counts_;
    bool stopping_ = false;
    std::thread writer_;
};
