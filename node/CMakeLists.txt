# The pure core. It links neither ZeroMQ nor msgpack.
add_library(raa_node STATIC
  checkpoint/coordinator.cpp
  checkpoint/global_state.cpp
  checkpoint/participant.cpp
  eventcount/asker.cpp
  eventcount/deeds.cpp
  eventcount/owner.cpp
  group/formation.cpp
  group/group.cpp
  group/group_letters.cpp
  group/lease.cpp
  group/link.cpp
  group/roster.cpp
  group/storage.cpp
  group/witness.cpp
  group/wording.cpp
  locks/contender.cpp
  locks/locks.cpp
  locks/loop.cpp
  locks/reception.cpp
  mutex/arbiter.cpp
  mutex/coterie.cpp
  mutex/exclusion.cpp
  mutex/lamport.cpp
  mutex/ricart_agrawala.cpp
  mutex/voting.cpp
  node.cpp
  report/journal.cpp
  report/standing.cpp
  report/surveyor.cpp)
target_link_libraries(raa_node PUBLIC raa_common)

add_subdirectory(client)
add_subdirectory(runtime)
add_subdirectory(cli)
