#include "words.h"

#include <algorithm>
#include <cstdlib>

std::vector<std::string_view> split(std::string_view text)
{
    std::vector<std::string_view> words;
    words.reserve(std::count(text.begin(), text.end(), ' ') + 1);
    while (!text.empty()) {
        const size_t end = std::min(text.find(' '), text.size());
        if (end)
            words.push_back(text.substr(0, end));
        text.remove_prefix(std::min(end + 1, text.size()));
    }
    return words;
}

std::string join(const std::vector<std::string_view> &words)
{
    size_t size = 0;
    for (const std::string_view word : words)
        size += word.size() + 1;
    std::string text;
    text.reserve(size);
    for (const std::string_view word : words)
        text.append(text.empty() ? "" : " ").append(word);
    return text;
}

void Counter::add(std::string_view text)
{
    for (const std::string_view word : split(text)) {
        auto found = counts_.find(word);
        if (found == counts_.end())
            found = counts_.emplace(word, 0).first;
        found->second++;
    }
}

std::string Counter::top() const
{
    if (counts_.empty())
        std::abort();
    const auto is_rarer = [](const auto &a, const auto &b) { return a.second < b.second; };
    return std::max_element(counts_.begin(), counts_.end(), is_rarer)->first;
}
