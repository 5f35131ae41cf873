#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <utility>

namespace raa {

// A queue for each source, served round-robin: a source with many items delays another by one.
template <class Source, class Item>
class FairQueue {
public:
    void push(const Source& source, Item item) {
        std::deque<Item>& queue = queues_[source];
        if (queue.empty()) turns_.push_back(source);
        queue.push_back(std::move(item));
    }

    std::pair<Source, Item> pop() {
        const auto queue = queues_.find(turns_.front());
        turns_.pop_front();
        std::pair<Source, Item> next{queue->first, std::move(queue->second.front())};
        queue->second.pop_front();
        if (queue->second.empty()) {
            queues_.erase(queue);
        } else {
            turns_.push_back(queue->first);
        }
        return next;
    }

    [[nodiscard]] bool empty() const { return turns_.empty(); }
    [[nodiscard]] std::size_t size_of(const Source& source) const {
        const auto queue = queues_.find(source);
        return queue == queues_.end() ? 0 : queue->second.size();
    }

private:
    std::map<Source, std::deque<Item>> queues_;
    std::deque<Source> turns_;
};

}  // namespace raa
