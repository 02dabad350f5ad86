// The server's configuration, which comes from the KYMO_ environment variables, and what it notes about the process
// when the library is loaded.
#pragma once

#include <array>
#include <cstddef>

#include "common/base/plain.hpp"
#include "common/format/format.hpp"
#include "common/format/records.hpp"
#include "common/format/rendezvous.hpp"

namespace kymo::server {

enum class Mode { history, on_demand, off };

/// `usual` is `on` unless a seccomp filter applies. `cores` takes only the core, at the edges of zones.
enum class Scheduling { usual, on, cores, off };

constexpr uint32_t kMostEncoders = 16;

/// What the summary of the history's past may hold.
struct SummaryLimits {
  size_t bytes = size_t{8} << 20U;  // 0 for no summary
  bool has_blocks = true;
};

/// The KYMO_ variables, copied once. An invalid value gets a warning on standard error, and the default is used.
struct Settings {
  Mode mode = Mode::history;
  size_t history_bytes = size_t{32} << 20U;
  SummaryLimits summary;
  bool system_clock = false;
  uint32_t encoders = 1;  // the most threads of the server's that encode

  bool listen = true;
  HostAndPort address{{"127.0.0.1"}, 0};
  std::array<char, kMaxTokenBytes + 1> token{};  // empty for a random one
  HostAndPort recorder;                          // to call; its port is 0 if there is none
  uint32_t rank = kNoRank;

  PathText output{};
  bool output_is_taken = false;  // by an ancestor, or by this process before a kymo_stop

  std::array<char, 160> launcher{};
  Scheduling scheduling = Scheduling::usual;
  ObserveOptions observe_options;  // for KYMO_OUTPUT

  // For functions that the compiler has instrumented.
  PathText include{};
  PathText exclude{};
  uint32_t max_depth = kMaxDepth;
  Nanos min_duration = 0;

  bool catches_crashes = false;
  bool sends_at_crash = false;

  // For snapshots.
  PathText budgets{};
  PathText snapshot{};  // a folder, or a file that is to get a number
  uint32_t most_snapshots = 10;
  Nanos cool_down = 10 * kSecond;

  void read_environment();
};

/// Goes through a list such as `frame=20ms,load=1s`. Returns false at a part that is not of that form.
bool visit_budgets(std::string_view list, Callback<std::string_view, Nanos> visit);

/// Whether KYMO_MODE is `off`. It may be called before the settings have been read.
bool is_switched_off();

/// Saves the program's name, the working folder that relative paths start from, and the launcher's address. A daemon is
/// apt to change or clear them later.
void note_origin();
/// Whether `note_origin` found a launcher.
bool is_launched();
/// The name that the program had when the library was loaded. Servers such as nginx later write over their arguments.
const char* program_name();
/// The length of the prefix of `path` that is the folder which `note_origin` saved, or 0.
size_t length_of_origin(std::string_view path);

/// Notes in the environment that this process owns KYMO_OUTPUT, so that the programs it runs leave that file alone.
/// Returns false when an ancestor was first. Only the first call decides.
bool claim_output();
/// Leaves KYMO_OUTPUT to the parent, unless it has `%p`. For a child that is forked before the settings have been read.
void disclaim_output();

}  // namespace kymo::server
