// State files into a starting node, and checkpoint files into `raa checkpoint verify`.
//
// Each part of an input is tried as a whole file, and as the body of one whose checksum is right.
#include <zlib.h>

#include "common/codec/codec.hpp"
#include "common/codec/msgpack.hpp"
#include "node/core/services/checkpoint/global_state.hpp"
#include "tests/fuzz/targets.hpp"
#include "tests/fuzz/trio.hpp"

namespace raa::fuzz {
namespace {

using namespace std::chrono_literals;

template <class Contents>
std::string file_around(std::string_view body) {
    std::string file;
    codec::Packer out{file};
    out.map(4);
    out.text("body");
    out.binary(body);
    out.text("crc32");
    out.natural(crc32_z(0, reinterpret_cast<const Bytef*>(body.data()), body.size()));
    out.text("format");
    out.text(Contents::format);
    out.text("version");
    out.natural(Contents::latest_version);
    return file;
}

std::string body_of(const std::string& file) {
    std::string body;
    codec::unpack(file, [&](codec::Value root) {
        std::size_t next = 0;
        body = root.find("body", next)->binary();
    });
    return body;
}

template <class Contents>
std::vector<Contents> decode_all(const std::vector<std::string>& parts,
                                 Contents (*decode)(std::string_view)) {
    std::vector<Contents> decoded;
    for (const std::string& part : parts) {
        for (const std::string& file : {part, file_around<Contents>(part)}) {
            try {
                decoded.push_back(decode(file));
            } catch (const codec::Malformed& malformed) {
                expect_printable(malformed.what());
            }
        }
    }
    for (const Contents& contents : decoded) {
        const std::string file = codec::encode(contents);
        expect(codec::encode(decode(file)) == file, "what was read can be written and read again");
    }
    return decoded;
}

void restart_with(const StoredState& state, bool new_group) {
    Trio trio{Algorithm::ricart_agrawala};
    NodeConfig config = Trio::config(0, Algorithm::ricart_agrawala);
    config.seed = 5;
    config.stored = state;
    config.new_group = new_group;
    try {
        trio.restart(0, std::move(config));
    } catch (const Failure& failure) {
        return expect_printable(failure.what());
    }
    trio.run_for(150ms);
    trio.act_out(1);
    trio.act_out(2);
}

bool run_stored(std::string_view input) {
    const std::vector<std::string> parts = split(input, Syntax::msgpack);
    const std::vector<StoredState> states = decode_all(parts, codec::decode_state);
    if (!states.empty()) restart_with(states.front(), input.size() % 4 == 0);
    const std::vector<LocalState> cut = decode_all(parts, codec::decode_checkpoint);
    if (!cut.empty()) {
        for (const std::string& problem : assemble(cut).problems) expect_printable(problem);
    }
    return !states.empty() || !cut.empty();
}

std::vector<std::string> stored_seeds() {
    Trio trio{Algorithm::ricart_agrawala};
    for (const int scenario : {1, 0, 2}) trio.act_out(scenario);
    std::vector<std::string> cut;
    cut.reserve(trio.checkpoints.size());
    for (const LocalState& state : trio.checkpoints) cut.push_back(body_of(codec::encode(state)));
    const std::string state = codec::encode(trio.disks[0].value());
    return {state, body_of(state), codec::encode(trio.checkpoints.at(0)), join(cut, Syntax::msgpack)};
}

}  // namespace

const Target stored{"stored", Syntax::msgpack, run_stored, stored_seeds};

}  // namespace raa::fuzz
