// Describes what to record, and resolves a pid or an address to the endpoint of a server.
#pragma once

#include <set>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/result.hpp"
#include "common/format/observation.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::record {

/// What to record, as the user gave it: a command or some pids, and any further programs to join or to wait for.
struct Target {
  std::vector<std::string> command;
  std::vector<int> pids;
  std::vector<std::string> addresses;
  std::vector<std::string> tracy_addresses;  // of programs with Tracy's client
  std::string listen;                        // the address at which programs may call, as PORT or HOST:PORT
  std::string ssh_host;                      // where all the rest applies, unless it is empty

  std::string token;  // failing that KYMO_TOKEN, or for an address the token of this user's program there
  bool lossless = false;

  ObserveOptions observe_options;
  bool samples_by_default = true;  // if there is no rate, and the program has no Kymo in it
  bool has_system = false;
  bool shows_interpreter = false;  // the native frames of an interpreter itself
  bool embeds_source = true;
  std::vector<std::string> symbol_folders;

  // These apply to a command.
  std::string folder;
  std::vector<std::string> variables;  // NAME=value
  bool may_preload = true;             // the sampler library
  bool traces_locks = false;
  bool traces_memory = false;
  bool traces_gpu = false;
  Nanos lock_threshold = 10'000;  // shorter waits have no stack
  uint64_t memory_sample = 0;     // trace one allocation in this many bytes on average, or all if 0

  /// Whether the program gets a library that records with a server of its own.
  [[nodiscard]] bool is_traced() const { return traces_locks || traces_memory || traces_gpu; }
  /// Whether it has processes to launch or to watch, and not only to exchange streams with.
  [[nodiscard]] bool has_processes() const { return !command.empty() || !pids.empty(); }
  [[nodiscard]] bool empty() const {
    return !has_processes() && addresses.empty() && tracy_addresses.empty() && listen.empty();
  }
};

/// Where and how to connect.
struct Endpoint {
  std::string title;  // stands for the endpoint in error messages
  HostAndPort address;
  std::string token;
  bool lossless = false;
  ObserveOptions observe_options;
  int pid = 0;               // set if the server is known to be this user's, on this machine
  bool is_optional = false;  // a descendant, which may end before it is reached
};

bool has_kymo_in_it(int pid);
/// Whether one of the texts is among the constants of a program's file, or names a library that it needs.
bool has_constant(const char* path, std::initializer_list<std::string_view> texts);
/// Whether a program's file has Kymo linked into it, or names its library.
bool links_kymo(const char* path);

/// The token that the user has given, which may be empty. The address at `position`, from 1 on, may have its own in
/// KYMO_TOKEN_1 and so on.
Result<std::string> token_of(const Target& target, size_t position = 0);

/// Resolves those of the target's pids that listen, after waiting briefly for a process that has Kymo in it and has
/// only just started. Fails for a pid that cannot be recorded.
Result<std::vector<Endpoint>> find_pid_endpoints(const Target& target);
/// Resolves the target's addresses. One that is given twice counts once.
Result<std::vector<Endpoint>> find_address_endpoints(const Target& target);
/// The servers among the descendants of the target's pids, apart from those in `known`, to which they are added.
std::vector<Endpoint> find_descendant_endpoints(const Target& target, std::set<int>& known);

}  // namespace kymo::record
