#include "client/analysis/reports/machines.hpp"

#include <fmt/core.h>

#include <cmath>

#include "client/analysis/search/pattern.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::analysis {
namespace {

const char* words_for_basis(ClockFit::Basis basis) {
  constexpr const char* kWords[] = {"the capture's own clock", "round trips", "the wall clock", "flows", "hand"};
  return kWords[static_cast<size_t>(basis)];
}

/// Only round trips tell how fast a clock runs.
bool has_drift(const ClockFit& clock) {
  return clock.measurements > 1 || clock.drift != 0;
}

/// To a tenth, and never a negative zero.
double drift_in_ppm(const ClockFit& clock) {
  return std::round(clock.drift * 1e7) / 10 + 0.0;
}

bool is_much_tighter(Nanos measured, Nanos error) {
  return error - measured > measured / 2;
}

}  // namespace

IndexedVector<MachineIndex, MachineSummary> summarize_machines(const Snapshot& snapshot) {
  IndexedVector<MachineIndex, MachineSummary> machines(snapshot.machines.size());
  for (const MachineIndex machine : machines.indices()) machines[machine].machine = machine;
  for (const Stream& stream : snapshot.streams) {
    MachineSummary& own = machines[stream.machine];
    own.cores = std::max(own.cores, std::min(stream.cores, kMaxCores));
    own.events += stream.events;
    own.lost_events += stream.lost_events;
  }
  for (const Process& process : snapshot.processes) {
    if (!process.is_foreign && process.machine != kNoMachine) ++machines[process.machine].processes;
  }
  return machines;
}

Result<std::vector<MachineIndex>> find_machines(const Snapshot& snapshot, const std::string& expression) {
  for (const MachineIndex machine : snapshot.machines.indices()) {
    if (machine_name(snapshot, machine) == expression) return std::vector{machine};
  }
  const Result<Pattern> pattern = Pattern::expression(expression);
  if (!pattern.ok()) return pattern.error();
  std::vector<MachineIndex> found;
  for (const MachineIndex machine : snapshot.machines.indices()) {
    if (pattern->matches(valid_utf8(machine_name(snapshot, machine)))) found.push_back(machine);
  }
  return found;
}

std::optional<Nanos> error_bound_of(const ClockFit& clock) {
  return clock.error != kUnknownClockError ? std::optional(clock.error) : std::nullopt;
}

std::optional<Nanos> error_bound_between(const Snapshot& snapshot, MachineIndex one, MachineIndex other) {
  if (one == other) return 0;
  const std::optional<Nanos> first = error_bound_of(snapshot.machines[one].clock);
  const std::optional<Nanos> second = error_bound_of(snapshot.machines[other].clock);
  return first && second ? std::optional(*first + std::min(*second, kEndOfTime - *first)) : std::nullopt;
}

std::optional<Nanos> measured_bound_of(const ClockFit& clock) {
  if (!error_bound_of(clock) || clock.measured_error <= 0) return std::nullopt;
  return std::min(clock.measured_error, clock.error);
}

std::string both_bounds_text(const ClockFit& one, const ClockFit& other) {
  Nanos measured = 0;
  Nanos error = 0;
  for (const ClockFit* clock : {&one, &other}) {
    if (!error_bound_of(*clock)) return {};
    measured += std::min(measured_bound_of(*clock).value_or(clock->error), kEndOfTime - measured);
    error += std::min(clock->error, kEndOfTime - error);
  }
  if (!is_much_tighter(measured, error)) return {};
  return fmt::format("± {} while connected,\n± {} before that or at a step", format_time(measured), format_time(error));
}

const char* key_of(ClockFit::Basis basis) {
  constexpr const char* kKeys[] = {"exact", "measured", "wall_clock", "flows", "manual"};
  return kKeys[static_cast<size_t>(basis)];
}

std::string clock_bound_text(const ClockFit& clock) {
  const std::optional<Nanos> bound = error_bound_of(clock);
  if (!bound) return "clock unknown";
  return clock.basis == ClockFit::Basis::exact && *bound == 0 ? "reference clock" : "± " + format_time(*bound);
}

std::vector<Fact> facts_of(const ClockFit& clock) {
  if (clock.basis == ClockFit::Basis::exact && clock.error == 0) return {{"Clock", "the capture's own"}};
  const std::optional<Nanos> bound = error_bound_of(clock);
  std::vector<Fact> facts{{"Clock error", bound ? "at most " + format_time(*bound) : "unknown"},
                          {"Lined up by", words_for_basis(clock.basis)},
                          {"Offset", (clock.offset > 0 ? "+" : "") + format_time(clock.offset)}};
  if (has_drift(clock)) facts.push_back({"Drift", fmt::format("{:+.1f} ppm", drift_in_ppm(clock))});
  if (clock.measurements != 0) {
    facts.insert(facts.end(), {{"Least round trip", format_time(clock.least_round_trip)},
                               {"Measurements", format_count(clock.measurements)}});
  }
  if (clock.steps != 0) facts.push_back({"Clock jumped", count_of(clock.steps, "time")});
  return facts;
}

Table machines_table(const Snapshot& snapshot, const Scope& scope) {
  using enum Column::Form;
  Table table{{{"Processes", "The program's", count, 3},
               {"Cores", "Those that its schedules know of", count, 4},
               {"Events", "Those that were kept", count, 1},
               {"Lost", "Events that did not arrive", count, 1},
               {"Clock error", "The most by which its times are off", time},
               {"While connected", "The same, without its earlier history and its clock's steps", time, 1},
               {"Offset", "What is added to its times", time_change, 2},
               {"Drift ppm", "By how much the offset grows with time", amount_change, 2},
               {"Round trip", "The least", time, 3},
               {"Lined up by", "How its clock was related to the capture's", note, 1}}};
  for (const MachineSummary& each : summarize_machines(snapshot)) {
    if (!scope.has_machine(each.machine)) continue;
    const ClockFit& clock = snapshot.machines[each.machine].clock;
    const std::optional<Nanos> measured = measured_bound_of(clock);
    TableRow& row = table.rows.emplace_back(
        TableRow{printable(machine_name(snapshot, each.machine)),
                 {to_double(each.processes), each.cores != 0 ? to_double(each.cores) : NAN, to_double(each.events),
                  to_double(each.lost_events), error_bound_of(clock) ? to_double(clock.error) : NAN,
                  measured && is_much_tighter(*measured, clock.error) ? to_double(*measured) : NAN,
                  to_double(clock.offset), has_drift(clock) ? drift_in_ppm(clock) : NAN,
                  clock.measurements != 0 ? to_double(clock.least_round_trip) : NAN, NAN}});
    row.note = words_for_basis(clock.basis);
    if (!error_bound_of(clock)) row.note += ", error unknown";
    if (clock.steps != 0) row.note.append(", ").append(count_of(clock.steps, "jump"));
  }
  table.columns[4].is_empty = false;
  return table;
}

std::string machines_line(const Snapshot& snapshot) {
  constexpr size_t kMostNamed = 4;
  if (!has_several_machines(snapshot)) return {};
  std::string line = count_of(snapshot.machines.size(), "machine");
  if (snapshot.machines.size() > kMostNamed) {
    const auto unknown =
        std::ranges::count(snapshot.machines, kUnknownClockError, [](const Machine& each) { return each.clock.error; });
    const auto worst =
        std::ranges::max_element(snapshot.machines, {}, [](const Machine& each) { return each.clock.error; });
    if (worst->clock.error > 0)
      line +=
          fmt::format("; the worst clock is that of {} ({})", printable(worst->name), clock_bound_text(worst->clock));
    return unknown != 0 ? fmt::format("{}; the clock's error is unknown for {}", line, unknown) : line;
  }
  for (const MachineIndex machine : snapshot.machines.indices()) {
    line += fmt::format("{} {} ({})", machine == MachineIndex(0) ? ":" : ",",
                        printable(machine_name(snapshot, machine)), clock_bound_text(snapshot.machines[machine].clock));
  }
  return line;
}

}  // namespace kymo::analysis
