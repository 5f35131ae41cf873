// The algorithms behind `-a`.
#include "node/mutex/exclusion.hpp"

#include "node/mutex/coterie.hpp"
#include "node/mutex/lamport.hpp"
#include "node/mutex/none.hpp"
#include "node/mutex/ricart_agrawala.hpp"
#include "node/mutex/voting.hpp"

namespace raa::mutex {

std::unique_ptr<Exclusion> make_exclusion(const Settings& settings, Context& context) {
    switch (settings.algorithm) {
    case Algorithm::ricart_agrawala:
        return std::make_unique<RicartAgrawala>(context);
    case Algorithm::lamport:
        return std::make_unique<Lamport>(context);
    case Algorithm::maekawa:
    case Algorithm::central:
        return std::make_unique<Voting>(context, quorum_of(settings, context.self().member));
    case Algorithm::none:
        break;
    }
    return std::make_unique<None>(context);
}

std::vector<Member> quorum_of(const Settings& settings, Member member) {
    if (settings.algorithm == Algorithm::maekawa) return maekawa_quorum(settings.size, member);
    if (settings.algorithm == Algorithm::central) return central_quorum(member);
    return {};
}

}  // namespace raa::mutex
