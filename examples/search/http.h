// What a client sends, and what it gets back.
#pragma once

#include <map>
#include <string>
#include <vector>

struct Request {
    std::string path;
    std::map<std::string, std::string> parameters;
    std::vector<char> body;
};

struct Response {
    int status;
    std::string text;
};
