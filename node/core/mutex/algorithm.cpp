// The algorithms behind `-a`.
#include "node/core/mutex/algorithm.hpp"

#include "node/core/mutex/coterie.hpp"
#include "node/core/mutex/lamport.hpp"
#include "node/core/mutex/none.hpp"
#include "node/core/mutex/ricart_agrawala.hpp"
#include "node/core/mutex/voting.hpp"

namespace raa::mutex {

std::unique_ptr<MutexAlgorithm> make_algorithm(const Settings& settings, Context& context) {
    switch (settings.algorithm) {
    case Algorithm::ricart_agrawala:
        return std::make_unique<RicartAgrawala>(context);
    case Algorithm::lamport:
        return std::make_unique<Lamport>(context);
    case Algorithm::maekawa:
        return std::make_unique<Voting>(context, quorum_of(settings, context.self().member));
    case Algorithm::central:
        return std::make_unique<Voting>(context, quorum_of(settings, context.self().member), coordinator);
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
