# Pure: it links neither ZeroMQ nor msgpack.
add_library(raa_core STATIC
  base/journal.cpp
  base/storage.cpp
  change/acceptor.cpp
  change/adoption.cpp
  change/changes.cpp
  change/commands.cpp
  change/departure.cpp
  change/plan.cpp
  change/proposer.cpp
  change/settling.cpp
  checkpoint/coordinator.cpp
  checkpoint/global_state.cpp
  checkpoint/participant.cpp
  eventcount/admission.cpp
  eventcount/asker.cpp
  eventcount/owner.cpp
  eventcount/ownership_table.cpp
  history/ledger.cpp
  history/relay.cpp
  locks/algorithm_host.cpp
  locks/locks.cpp
  locks/request_table.cpp
  locks/session_table.cpp
  locks/waiters.cpp
  membership/failure_detector.cpp
  membership/formation.cpp
  membership/formation_changes.cpp
  membership/formation_progress.cpp
  membership/group.cpp
  membership/lease.cpp
  membership/peer_health.cpp
  membership/responder.cpp
  membership/view.cpp
  membership/witness.cpp
  membership/wording.cpp
  mutex/algorithm.cpp
  mutex/arbiter.cpp
  mutex/coterie.cpp
  mutex/lamport.cpp
  mutex/notes.cpp
  mutex/passing_over.cpp
  mutex/reclaiming.cpp
  mutex/ricart_agrawala.cpp
  mutex/ticket.cpp
  mutex/voting.cpp
  node.cpp
  status/collector.cpp
  status/readiness.cpp
  status/restart_check.cpp
  transport/link.cpp
  transport/transport.cpp)
target_link_libraries(raa_core PUBLIC raa_common PRIVATE PkgConfig::SODIUM)
# The client commands use only this file, and start sooner without the rest and libsodium.
set_source_files_properties(checkpoint/global_state.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
