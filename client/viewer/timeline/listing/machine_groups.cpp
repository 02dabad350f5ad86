// Groups the entries by machine, in a capture of several.
#include <cstring>

#include "client/analysis/reports/machines.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

/// The rank in a job that comes first among the machine's processes, or kNoRank.
uint32_t least_rank_on(const Snapshot& snapshot, MachineIndex machine) {
  uint32_t least = kNoRank;
  for (const Process& process : snapshot.processes) {
    if (process.machine == machine) least = std::min(least, process.rank);
  }
  return least;
}

void sort_machines(const ListSource& source, Entries& headers) {
  std::ranges::stable_sort(headers, [order = source.choices.order](const Entry& left, const Entry& right) {
    switch (order) {
      case TrackOrder::activity: return left.busy > right.busy;
      case TrackOrder::start: return left.start < right.start;
      case TrackOrder::name: return strverscmp(left.key.name.c_str(), right.key.name.c_str()) < 0;
      default: return left.rank < right.rank;
    }
  });
}

}  // namespace

Entries group_machines(const ListSource& source, Entries entries) {
  const auto is_machine = [](const Entry& entry) { return entry.id.kind == DisplayKind::machine; };
  if (std::ranges::none_of(entries, is_machine)) return group_processes(source, std::move(entries));
  std::map<MachineIndex, Entries> by_machine;
  Entries headers;
  for (Entry& entry : entries) {
    // A track that is kept on top is apart from its machine, so it needs its whole title.
    const bool is_kept = source.choices.is_kept(entry.key);
    if (is_kept && entry.process == kNoProcess) entry.label.clear();
    (is_machine(entry) ? headers : by_machine[is_kept ? kNoMachine : entry.machine]).push_back(std::move(entry));
  }
  for (Entry& header : headers) {
    header.under = group_processes(source, std::move(by_machine[header.machine]));
    sum_up(header);
    header.tag = clock_bound_text(source.snapshot.machines[header.machine].clock);
    header.rank = {least_rank_on(source.snapshot, header.machine), header.machine};
    header.decide_folding(source.choices, false);
  }
  std::erase_if(headers, [](const Entry& header) { return header.under.empty(); });
  sort_machines(source, headers);
  Entries result = group_processes(source, std::move(by_machine[kNoMachine]));
  std::ranges::move(headers, std::back_inserter(result));
  return result;
}

}  // namespace kymo::viewer
