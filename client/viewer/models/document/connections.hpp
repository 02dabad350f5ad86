// A recording's connections in words, for their dialog, the status bar and the window's title. All are safe to print.
#pragma once

#include "client/analysis/reports/summary.hpp"
#include "client/record/session_state.hpp"

namespace kymo::viewer {

struct ConnectionRow {
  uint32_t source = 0;
  ConnectionState::Phase phase{};
  std::string state;  // the phase, as a word
  std::string address;
  std::string program;  // empty until its stream begins
  std::string events;
  std::string lost;
  bool has_lost = false;
  std::string error;
  bool can_drop = false;

  bool operator==(const ConnectionRow&) const = default;
};

std::vector<ConnectionRow> connection_rows(const SessionState& state, const Snapshot& snapshot);

struct ConnectionsBrief {
  std::string text;  // "3 connections, 1 failed"
  bool needs_attention = false;

  bool operator==(const ConnectionsBrief&) const = default;
};
ConnectionsBrief brief_of(const SessionState& state);

/// "solver × 4 on 2 machines", or "client, server and 2 more". There must be a part.
std::string title_of_programs(const std::vector<ProgramPart>& parts, const Snapshot& snapshot);

}  // namespace kymo::viewer
