#include "client/viewer/timeline/describe/machine_description.hpp"

#include "client/analysis/reports/machines.hpp"
#include "client/analysis/units.hpp"
#include "client/capture/model/process_labels.hpp"

namespace kymo::viewer {
namespace {

std::optional<Nanos> error_bound_of_link(const Snapshot& snapshot, const CausalLink& link) {
  return error_bound_between(snapshot, machine_of(snapshot, *snapshot.tracks[link.from]),
                             machine_of(snapshot, *snapshot.tracks[link.to]));
}

std::string end_of_crossing(const Snapshot& snapshot, TrackIndex track_index) {
  const Track& track = *snapshot.tracks[track_index];
  return one_line(with_process_detail(name_of(track), snapshot, track.process) +
                  on_machine(snapshot, machine_of(snapshot, track)));
}

}  // namespace

Description describe_machine(const Snapshot& snapshot, MachineIndex machine) {
  const ClockFit& clock = snapshot.machines[machine].clock;
  const MachineSummary totals = summarize_machines(snapshot)[machine];
  Description result{one_line(machine_name(snapshot, machine)), 0, {snapshot.begin, snapshot.end}};
  result.facts = facts_of(clock);
  result.facts.insert(result.facts.end(),
                      {{"Events", format_count(totals.events)}, {"Lost events", format_count(totals.lost_events)}});
  if (const std::string both = both_bounds_text(clock); !both.empty()) result.notes.push_back(both + ".");
  if (!error_bound_of(clock))
    result.notes.emplace_back("Its times may be off against those of other machines, by any amount.");
  return result;
}

std::string machine_caption(const Snapshot& snapshot, MachineIndex machine) {
  const MachineSummary totals = summarize_machines(snapshot)[machine];
  std::string text = format_count(totals.processes) + (totals.processes == 1 ? " process" : " processes");
  if (totals.cores != 0) text.append(" · ").append(count_of(totals.cores, "core"));
  if (totals.lost_events != 0) text.append(" · ").append(count_of(totals.lost_events, "event")).append(" lost");
  return text;
}

bool crosses_machines(const Snapshot& snapshot, const CausalLink& link) {
  return has_several_machines(snapshot) &&
         machine_of(snapshot, *snapshot.tracks[link.from]) != machine_of(snapshot, *snapshot.tracks[link.to]);
}

std::string length_bound_text(const Snapshot& snapshot, const CausalLink& link) {
  if (!crosses_machines(snapshot, link)) return {};
  const std::optional<Nanos> bound = error_bound_of_link(snapshot, link);
  return " ± " + (bound ? format_time(*bound) : "unknown");
}

Description describe_crossing(const Snapshot& snapshot, const CausalLink& link) {
  const std::optional<Nanos> bound = error_bound_of_link(snapshot, link);
  const Nanos length = link.to_time - link.from_time;
  Description result{one_line(link.name), 0, {link.from_time, link.to_time}};
  result.facts = {{"Length", format_time(length) + length_bound_text(snapshot, link)},
                  {"From", end_of_crossing(snapshot, link.from)},
                  {"To", end_of_crossing(snapshot, link.to)},
                  {"Start", format_moment(link.from_time - snapshot.begin, 1)}};
  const auto clock_of = [&](TrackIndex track_index) -> const ClockFit& {
    return snapshot.machines[machine_of(snapshot, *snapshot.tracks[track_index])].clock;
  };
  if (const std::string both = both_bounds_text(clock_of(link.from), clock_of(link.to)); !both.empty())
    result.notes.push_back(both + ".");
  if (!bound) {
    result.notes.emplace_back("The two machines' clocks were not measured against each other.");
  } else if (*bound >= length) {
    result.notes.emplace_back("The clocks' error may be as great as the length.");
  }
  return result;
}

}  // namespace kymo::viewer
