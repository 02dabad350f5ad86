// Describes what to record, and resolves a pid or an address to the endpoint of a server.
#pragma once

#include <vector>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"
#include "common/format/observation.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record {

/// What to record, as the user gave it: one of a command, a pid and an address.
struct Target {
  std::vector<std::string> command;
  int pid = 0;
  std::string address;

  std::string token;  // for an address; failing that KYMO_TOKEN, or the token of this user's program at that address
  bool lossless = false;

  ObserveOptions observe_options;
  bool samples_by_default = true;  // if there is no rate, and the program has no Kymo in it
  bool has_system = false;
  std::vector<std::string> symbol_folders;

  // These apply to a command.
  std::string folder;
  std::vector<std::string> variables;  // NAME=value
  bool traces_locks = false;
  bool traces_memory = false;
  Nanos lock_threshold = 10'000;  // shorter waits have no stack
  uint64_t memory_sample = 0;     // trace one allocation in this many bytes on average, or all if 0

  [[nodiscard]] bool empty() const { return command.empty() && pid == 0 && address.empty(); }
};

/// Where and how to connect.
struct Endpoint {
  std::string title;  // stands for the endpoint in error messages
  HostAndPort address;
  std::string token;
  bool lossless = false;
  ObserveOptions observe_options;
  int pid = 0;  // set if the server is known to be this user's, on this machine
};

bool has_kymo_in_it(int pid);

/// Resolves the target's pid or address. Returns none for a process that does not listen, after waiting briefly if the
/// process has Kymo in it and has only just started.
Result<std::optional<Endpoint>> find_endpoint(const Target& target);

}  // namespace kymo::record
