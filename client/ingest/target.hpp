#pragma once

#include <vector>

#include "common/rendezvous.hpp"
#include "common/result.hpp"

namespace kymo {

/// What to record, as the user gave it: one of a command, a pid and an address.
struct Target {
  std::vector<std::string> command;
  int pid = 0;
  std::string address;

  std::string token;  // for an address; failing that KYMO_TOKEN, or the token of this user's program at that address
  bool lossless = false;

  [[nodiscard]] bool empty() const { return command.empty() && pid == 0 && address.empty(); }
};

/// Where and how to connect.
struct Endpoint {
  std::string title;  // how errors speak of it
  HostAndPort address;
  std::string token;
  bool lossless = false;
};

/// For a pid or an address. A program that has only just started gets a moment to begin listening.
Result<Endpoint> find_endpoint(const Target& target);

}  // namespace kymo
