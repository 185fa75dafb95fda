// The documents, and for each word those that have it.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

struct Document {
    std::string title;
    std::string text;
};

struct Hit {
    const Document *document;
    std::string snippet;
};

class Index
{
  public:
    void add(std::string title, std::string text);
    std::vector<Hit> find(const std::string &word, size_t first, size_t count) const;
    // A line for each use of each word, with the text that follows it.
    std::string concordance() const;

  private:
    struct Posting {
        unsigned document;
        unsigned position;
    };

    std::vector<std::unique_ptr<Document>> documents_;
    std::unordered_map<std::string, std::vector<Posting>> postings_;
};
