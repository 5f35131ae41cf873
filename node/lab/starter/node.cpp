// A node for raa-lab. It needs Debian's nlohmann-json3-dev:
//
//     g++ -std=c++17 -o node node.cpp && raa-lab grade -- ./node
//
// It asks everybody and enters when all have replied. But it always replies at once, so two nodes can enter
// together. Change the class Node until it passes. For debugging, print to std::cerr.
#include <iostream>
#include <nlohmann/json.hpp>
#include <optional>
#include <set>
#include <string>

using Json = nlohmann::json;

// The body is any JSON. It arrives once, after all that was sent to `to` before.
void send(int to, const Json& body) {
    std::cout << Json{{"type", "send"}, {"to", to}, {"body", body}} << '\n';
}

void enter() {
    std::cout << Json{{"type", "enter"}} << '\n';
}

// Each `init` makes a new one, so keep all state in here.
class Node {
public:
    Node(int me, int nodes) : me_{me}, nodes_{nodes} {}

    // The user wants the lock. Call enter() once, now or in a later event.
    void request() {
        for (int node = 0; node < nodes_; ++node) {
            if (node == me_) continue;
            awaited_.insert(node);
            send(node, {{"kind", "request"}});
        }
        if (awaited_.empty()) enter();
    }

    // The user has left the critical section.
    void release() {}

    void receive(int sender, const Json& body) {
        if (body.at("kind") == "request") {
            send(sender, {{"kind", "reply"}});
        } else {
            awaited_.erase(sender);
            if (awaited_.empty()) enter();
        }
    }

private:
    int me_;
    int nodes_;
    std::set<int> awaited_;
};

// The rest talks to the grader, and needs no change.
int main() try {
    std::optional<Node> node;
    for (std::string line; std::getline(std::cin, line);) {
        const Json event = Json::parse(line);
        const Json& type = event.at("type");
        if (type == "init") node.emplace(event.at("id").get<int>(), event.at("nodes").get<int>());
        if (type == "request") node->request();
        if (type == "release") node->release();
        if (type == "message") node->receive(event.at("from").get<int>(), event.at("body"));
        std::cout << Json{{"type", "done"}} << '\n' << std::flush;
    }
} catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
}
