#include <istream>

#include "common/text/text.hpp"
#include "monitor/feed/json_reader.hpp"
#include "monitor/feed/recording.hpp"
#include "monitor/feed/records.hpp"

namespace raa::monitor {
namespace {

using Line = std::variant<EventPtr, record::Record>;

void check_number(std::uint64_t number) {
    if (number > codec::largest_counter)
        throw json::Malformed{fmt::format("{} is too high a number", number)};
}

class Reader {
public:
    Reader(std::string_view name, Checker& checker, const std::function<void()>& between)
        : name_{quote(name)}, checker_{&checker}, between_{&between} {}

    std::optional<std::string> read(std::istream& in) {
        std::vector<char> buffer(longest_recorded_line + 1);
        std::optional<std::size_t> cut;
        while (in.getline(buffer.data(), static_cast<std::streamsize>(buffer.size()))) {
            ++number_;
            const std::string_view text =
                trim({buffer.data(), static_cast<std::size_t>(in.gcount()) - (in.eof() ? 0 : 1)});
            if (text.empty()) continue;
            if (cut) throw damaged(*cut, "it ends in the middle of a JSON value");
            try {
                take(text);
            } catch (const json::Unfinished&) {
                cut = number_;
            } catch (const json::Malformed& fault) {
                throw damaged(number_, fault.what());
            }
        }
        if (in.bad())
            throw Failure{ExitCode::io, fmt::format("cannot read {}; give a recording's file", name_)};
        if (!in.eof())
            throw damaged(number_ + 1, fmt::format("it is longer than {} bytes", longest_recorded_line));
        if (!headed_) throw damaged(1, "the header is missing");

        for (const auto& [order, line] : early_) apply(line);
        // Only the end line says what the live run could not see.
        if (!ended_) checker_->see(BlindSpot::cut_short);
        // What the live run lost is stated in the recording, so whatever else is absent was taken out.
        checker_->finish(Cause::forgotten);
        if (cut)
            return fmt::format("line {} of {} is cut short; what is before it has been checked", *cut, name_);
        if (!ended_)
            return fmt::format("{} is cut short: it has no end line; the rest has been checked", name_);
        return std::nullopt;
    }

private:
    [[nodiscard]] Failure damaged(std::size_t number, std::string_view why) const {
        return {ExitCode::damaged, fmt::format("line {} of {} is damaged: {}; {}", number, name_, why,
                                               headed_ ? "mend or remove that line"
                                                       : "give a file that raa-monitor --record wrote")};
    }

    // Lines are applied by their `order` field, so that the output is the same as the live run's even if the
    // lines have been moved. The verdict would be the same without it.
    void take(std::string_view text) {
        const json::Value root = parser_.parse(text);
        json::Fields field{root};
        std::optional<std::uint64_t> order;
        std::optional<std::string> record_kind;  // An event has none.
        field("order", order);
        field("record", record_kind);
        Line line = record_kind ? Line{read_record(field)} : Line{read_event(root)};
        if (order && *order > next_) {
            early_.emplace(*order, std::move(line));
            return;
        }
        apply(line);
        if (order == next_) ++next_;
        while (!early_.empty() && early_.begin()->first <= next_) {
            next_ = early_.begin()->first + 1;
            apply(early_.extract(early_.begin()).mapped());
        }
    }

    static EventPtr read_event(json::Value root) {
        EventPtr event;
        json::read(root, event);
        if (event->seq == 0 || event->seq != event->vector.at(event->by)) {
            throw json::Malformed{"'seq' is not the vector's entry for 'incarnation'"};
        }
        return event;
    }

    record::Record read_record(json::Fields& field) {
        record::Record read;
        field("record", read);
        std::visit(
            Overloaded{[&](const record::Header& header) { check(header); },
                       [](const record::GroupLine& group) {
                           if (group.members.size() > limits::members) {
                               throw json::Malformed{"the group has too many members"};
                           }
                       },
                       [](const record::GapLine& gap) { check_number(gap.last); },
                       [](const record::Close& close) { check_number(close.last); }, [](const auto&) {}},
            read);
        return read;
    }

    void check(const record::Header& header) {
        if (header.format != record::Header::our_format)
            throw json::Malformed{fmt::format("{} is not the format of a recording", quote(header.format))};
        if (header.version != record::Header::our_version) {
            throw Failure{
                ExitCode::damaged,
                fmt::format("line {} of {} says version {}, and this raa-monitor reads version {}; use "
                            "the raa-monitor that recorded it, or a newer one",
                            number_, name_, header.version, record::Header::our_version)};
        }
        headed_ = true;
    }

    void end(const record::End& line) {
        ended_ = true;
        for (const BlindSpot spot : line.unwatched.value_or(std::vector<BlindSpot>{})) checker_->see(spot);
    }

    void apply(const Line& line) {
        if (*between_ && ++applied_ % 256 == 0) (*between_)();
        if (const auto* event = std::get_if<EventPtr>(&line)) {
            checker_->see(*event);
            return;
        }
        std::visit(Overloaded{[](const record::Header&) {}, [&](const record::End& it) { end(it); },
                              [&](const record::HeartbeatLine& it) { checker_->show(it.heartbeat); },
                              [&](const record::Count& it) { checker_->show(it.owner, it.count); },
                              [&](const record::Close& it) { checker_->expect(it.of, it.last); },
                              [&](const auto& it) { checker_->see(it); }},
                   std::get<record::Record>(line));
    }

    std::string name_;
    Checker* checker_;
    const std::function<void()>* between_;
    json::Parser parser_{longest_recorded_line};
    std::multimap<std::uint64_t, Line> early_;  // lines that have come before their turn, by `order`
    std::uint64_t next_ = 1;
    std::size_t number_{};
    std::size_t applied_{};
    bool headed_{};
    bool ended_{};
};

}  // namespace

std::optional<std::string> replay(std::istream& in, std::string_view name, Checker& checker,
                                  const std::function<void()>& between) {
    return Reader{name, checker, between}.read(in);
}

}  // namespace raa::monitor
