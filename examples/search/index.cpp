#include "index.h"

#include <algorithm>
#include <utility>

namespace
{
constexpr size_t snippet_length = 160;
}

void Index::add(std::string title, std::string text)
{
    const auto number = static_cast<unsigned>(documents_.size());
    for (size_t start = 0; start < text.size();) {
        const size_t end = std::min(text.find(' ', start), text.size());
        postings_[text.substr(start, end - start)].push_back(
            {number, static_cast<unsigned>(start)});
        start = end + 1;
    }
    documents_.push_back(std::make_unique<Document>(Document{std::move(title), std::move(text)}));
}

std::vector<Hit> Index::find(const std::string &word, size_t first, size_t count) const
{
    std::vector<Hit> hits;
    const auto found = postings_.find(word);
    if (found == postings_.end())
        return hits;

    const std::vector<Posting> &postings = found->second;
    for (size_t i = first; i < std::min(postings.size(), first + count); i++) {
        const Document &document = *documents_[postings[i].document];
        hits.push_back({&document, document.text.substr(postings[i].position, snippet_length)});
    }
    return hits;
}

std::string Index::concordance() const
{
    // Mistake: each line could be sent as it is made.
    std::string lines;
    for (const auto &[word, postings] : postings_)
        for (const Posting &posting : postings)
            lines.append(documents_[posting.document]->text, posting.position).push_back('\n');
    return lines;
}
