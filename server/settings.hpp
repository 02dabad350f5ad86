#pragma once

#include <array>
#include <cstddef>

#include "common/format.hpp"
#include "common/observation.hpp"
#include "common/rendezvous.hpp"

namespace kymo::server {

enum class Mode { history, on_demand, off };

/// `usual` is `on` unless a seccomp filter applies. `cores` takes only the core, at the edges of zones.
enum class Scheduling { usual, on, cores, off };

/// The KYMO_ variables, copied once. Nonsense in one gets a line on standard error, and its default.
struct Settings {
  Mode mode = Mode::history;
  size_t history_bytes = size_t{32} << 20U;
  bool system_clock = false;

  bool listen = true;
  HostAndPort address{{"127.0.0.1"}, 0};
  std::array<char, kMaxTokenBytes + 1> token{};  // empty for a random one

  PathText output{};
  bool output_is_taken = false;  // by an ancestor, or by this process before a kymo_stop

  std::array<char, 160> launcher{};
  Scheduling scheduling = Scheduling::usual;
  Wishes wishes;  // for KYMO_OUTPUT

  // For functions that the compiler has instrumented.
  PathText include{};
  PathText exclude{};
  uint32_t max_depth = kMaxDepth;
  Nanos min_duration = 0;

  void read_environment();
};

/// Notes in the environment that this process owns KYMO_OUTPUT, so that the programs it runs leave that file alone.
/// Returns false when an ancestor was first. Only the first call decides.
bool claim_output();

}  // namespace kymo::server
