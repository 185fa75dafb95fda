// A shop reads its supplier's whole feed at start-up, keeps the few products that are in stock, and
// then serves requests. It frees the feed, and yet its RSS stays high. docs/guides/rss.md says why.
#include <heapsake.h>

#include <cstdio>
#include <fstream>
#include <string>
#include <vector>

namespace
{

constexpr unsigned feed_size = 60000, requests = 300;

struct Product {
    std::string name;
    std::string description;
    bool in_stock;
};

std::vector<Product> read_feed()
{
    std::vector<Product> feed;
    for (unsigned i = 0; i < feed_size; i++) {
        const std::string name = "Product number " + std::to_string(i);
        feed.push_back({name, std::string(1000, 'x'), i % 100 == 0});
    }
    return feed;
}

std::vector<Product> load_catalog()
{
    std::vector<Product> catalog;
    for (const Product &product : read_feed())
        if (product.in_stock)
            catalog.push_back(product);
    return catalog;
}

std::string render_page(const Product &product)
{
    return "<h1>" + product.name + "</h1><p>" + product.description + "</p>";
}

long rss_kib()
{
    std::ifstream status("/proc/self/status");
    for (std::string line; std::getline(status, line);)
        if (line.rfind("VmRSS:", 0) == 0)
            return std::stol(line.substr(line.find(':') + 1));
    return 0;
}

} // namespace

int main()
{
    const std::vector<Product> catalog = load_catalog();
    heapsake_checkpoint("loaded");

    size_t sent = 0;
    for (unsigned i = 0; i < requests; i++)
        sent += render_page(catalog[i % catalog.size()]).size();
    std::printf("%zu products, %zu bytes sent, RSS %ld MiB\n", catalog.size(), sent,
                rss_kib() / 1024);
    return 0;
}
