#include "node/core/base/storage.hpp"

#include "tests/unit/catch.hpp"

namespace raa {
namespace {

struct Disk {
    explicit Disk(std::optional<bool> ephemeral = std::nullopt)
        : config{.settings = {.ephemeral = ephemeral}} {}

    void note_when_stored(const void* part, char letter) {
        storage.when_stored(part, [this, letter] { done += letter; });
    }
    void finish_write(const std::optional<std::string>& error = std::nullopt) {
        storage.saved(error);
        storage.run_actions();
    }

    NodeConfig config;
    Io io;
    Storage storage{io, config};
    std::string done;
};

TEST_CASE("storage: an action waits for a write that began after its edit, and that succeeded") {
    Disk disk;
    disk.storage.edit();
    disk.note_when_stored(&disk, 'a');
    REQUIRE(disk.storage.step() != nullptr);
    disk.storage.edit();
    disk.note_when_stored(&disk, 'b');
    disk.finish_write();
    CHECK(disk.done == "a");

    REQUIRE(disk.storage.step() != nullptr);
    disk.finish_write("the disk is full");
    CHECK(disk.done == "a");
    disk.io.now.steady = disk.storage.next_step();
    REQUIRE(disk.storage.step() != nullptr);
    disk.finish_write();
    CHECK(disk.done == "ab");

    disk.storage.lost();
    disk.note_when_stored(&disk, 'c');
    CHECK(!disk.storage.run_actions());
}

TEST_CASE("storage: actions run in order and never inside the caller, and may add or cancel others") {
    Disk disk{true};
    const int one = 1;
    const int other = 2;
    disk.storage.edit();
    disk.storage.when_stored(&one, [&] {
        disk.storage.cancel_actions(&one);
        disk.note_when_stored(&one, 'c');
    });
    disk.note_when_stored(&one, 'a');
    disk.note_when_stored(&other, 'b');
    CHECK(disk.done.empty());
    CHECK(disk.storage.run_actions());
    CHECK(disk.done == "bc");
}

}  // namespace
}  // namespace raa
