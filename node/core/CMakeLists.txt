# Pure: it links neither ZeroMQ nor msgpack.
add_library(raa_core STATIC
  base/journal.cpp
  base/storage.cpp
  checkpoint/coordinator.cpp
  checkpoint/global_state.cpp
  checkpoint/participant.cpp
  eventcount/asker.cpp
  eventcount/owner.cpp
  eventcount/ownership_table.cpp
  locks/algorithm_host.cpp
  locks/locks.cpp
  locks/loop.cpp
  locks/session_table.cpp
  membership/formation.cpp
  membership/group.cpp
  membership/group_messages.cpp
  membership/lease.cpp
  membership/view.cpp
  membership/witness.cpp
  membership/wording.cpp
  mutex/algorithm.cpp
  mutex/arbiter.cpp
  mutex/coterie.cpp
  mutex/lamport.cpp
  mutex/ricart_agrawala.cpp
  mutex/voting.cpp
  node.cpp
  status/collector.cpp
  status/readiness.cpp
  transport/link.cpp)
target_link_libraries(raa_core PUBLIC raa_common)
