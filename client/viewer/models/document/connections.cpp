#include "client/viewer/models/document/connections.hpp"

#include <fmt/core.h>

#include <set>

#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

const char* word_for_phase(ConnectionState::Phase phase) {
  constexpr const char* kWords[] = {"connecting", "live", "reconnecting", "ended", "failed"};
  return kWords[static_cast<size_t>(phase)];
}

std::string program_of_connection(const ConnectionState& connection, const Snapshot& snapshot) {
  if (connection.first_stream.value_or(UINT32_MAX) >= snapshot.streams.size()) return {};
  const Stream& stream = snapshot.streams[*connection.first_stream];
  return stream.process != kNoProcess ? title_of(snapshot, stream.process)
                                      : printable(machine_name(snapshot, stream.machine));
}

/// Leaves out the attempts that failed with nothing recorded, where a later one at the same address has succeeded.
std::vector<const ConnectionState*> standing_connections(const SessionState& state) {
  std::vector<const ConnectionState*> standing;
  std::set<std::string_view> reached;
  for (size_t index = state.connections.size(); index-- != 0;) {
    const ConnectionState* each = &state.connections[index];
    if (each->first_stream) reached.insert(each->title);
    if (each->first_stream || each->phase != ConnectionState::Phase::failed || !reached.contains(each->title))
      standing.push_back(each);
  }
  std::ranges::reverse(standing);
  return standing;
}

}  // namespace

std::vector<ConnectionRow> connection_rows(const SessionState& state, const Snapshot& snapshot) {
  using enum ConnectionState::Phase;
  std::vector<ConnectionRow> rows;
  rows.reserve(state.connections.size());
  for (const ConnectionState* connection : standing_connections(state)) {
    const ConnectionState& each = *connection;
    const auto count = [&](uint64_t number) { return each.first_stream ? format_count(number) : "-"; };
    rows.push_back({each.source, each.phase, word_for_phase(each.phase), each.title,
                    program_of_connection(each, snapshot), count(each.events), count(each.lost_events),
                    each.lost_events != 0, printable(each.error),
                    state.phase != SessionState::Phase::over && each.phase != ended && each.phase != failed});
  }
  return rows;
}

ConnectionsBrief brief_of(const SessionState& state) {
  using enum ConnectionState::Phase;
  if (state.connections.empty()) return {state.phase != SessionState::Phase::over ? "Connections…" : ""};
  const std::vector<const ConnectionState*> standing = standing_connections(state);
  ConnectionsBrief brief{count_of(standing.size(), "connection")};
  for (const ConnectionState::Phase phase : {connecting, reconnecting, failed, ended}) {
    const auto count = std::ranges::count(standing, phase, &ConnectionState::phase);
    if (count == 0 || (phase == ended && state.phase == SessionState::Phase::over)) continue;
    brief.text += fmt::format(", {} {}", count, word_for_phase(phase));
    brief.needs_attention |= phase == reconnecting || phase == failed;
  }
  return brief;
}

std::string title_of_programs(const std::vector<ProgramPart>& parts, const Snapshot& snapshot) {
  constexpr size_t kMostNamed = 2;
  std::vector<std::pair<std::string_view, std::set<ProcessIndex>>> programs;
  size_t others = 0;
  for (const ProgramPart& part : parts) {
    const auto known = std::ranges::find_if(programs, [&](const auto& each) { return each.first == part.name; });
    if (known != programs.end()) {
      known->second.insert(part.process);
    } else if (programs.size() < kMostNamed) {
      programs.push_back({part.name, {part.process}});
    } else {
      ++others;
    }
  }
  std::string title;
  for (const auto& [name, processes] : programs) {
    title.append(title.empty() ? "" : ", ").append(printable(name));
    if (processes.size() > 1) title += fmt::format(" × {}", processes.size());
  }
  if (others != 0) title += fmt::format(" and {} more", others);
  return has_several_machines(snapshot) ? title + " on " + count_of(snapshot.machines.size(), "machine") : title;
}

}  // namespace kymo::viewer
