// Splits texts into words, and counts them.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

// The words are views of the text.
std::vector<std::string_view> split(std::string_view text);

std::string join(const std::vector<std::string_view> &words);

class Counter
{
  public:
    void add(std::string_view text);

    // The most frequent word. There must be one.
    [[nodiscard]] std::string top() const;

  private:
    std::map<std::string, int, std::less<>> counts_;
};
