// Groups counters by the folders in their names, as "Render/Draws", and by the shared charts that the user has made.
#include "client/analysis/units.hpp"
#include "client/viewer/timeline/listing/entries.hpp"

namespace kymo::viewer {
namespace {

/// A larger group starts as one chart.
constexpr size_t kMostSeparateCharts = 3;

void add_counter_group(const ListSource& source, const std::string& name, Entries members, bool is_users,
                       Entries& out) {
  Entry group = heading_entry(DisplayKind::counter_group, name, members[0].process);
  if (source.choices.hidden.contains(group.key)) return;
  sort_entries(TrackOrder::name, members);
  for (const Entry& member : members) {
    if (member.id.kind == DisplayKind::counter) group.counters.push_back(member.id.series_index());
    group.counters.insert(group.counters.end(), member.counters.begin(), member.counters.end());
  }
  group.tag = count_of(group.counters.size(), "counter");
  group.under = std::move(members);
  group.decide_folding(source.choices, is_users || group.counters.size() > kMostSeparateCharts);
  out.push_back(std::move(group));
}

/// All of `counters` have the same first `start` bytes in their names.
void add_by_folder(const ListSource& source, Entries counters, size_t start, size_t depth, Entries& out) {
  constexpr size_t kDeepestFolder = 4;
  constexpr size_t kShortestFolder = 2;  // so "I/O" is no path
  std::map<std::string, Entries> folders;
  for (Entry& counter : counters) {
    const std::string& name = counter.key.name;
    if (start != 0) counter.label = name.substr(start);
    const size_t slash = depth < kDeepestFolder ? name.find('/', start + kShortestFolder) : std::string::npos;
    const bool has_folder = slash != std::string::npos && slash + 1 != name.size();
    (has_folder ? folders[name.substr(0, slash)] : out).push_back(std::move(counter));
  }
  for (auto& [folder, members] : folders) {
    if (members.size() == 1) {
      out.push_back(std::move(members[0]));
    } else {
      Entries inner;
      add_by_folder(source, std::move(members), folder.size() + 1, depth + 1, inner);
      const size_t before = out.size();
      if (!inner.empty()) add_counter_group(source, folder, std::move(inner), false, out);
      if (start != 0 && out.size() != before) out.back().label = folder.substr(start);
    }
  }
}

}  // namespace

void group_counters(const ListSource& source, Entries& entries) {
  std::map<std::string, Entries> charts;
  Entries counters;
  Entries result;
  for (Entry& entry : entries) {
    if (entry.id.kind != DisplayKind::counter) {
      result.push_back(std::move(entry));
    } else if (const auto chart = source.choices.charts.find(entry.key.name); chart != source.choices.charts.end()) {
      charts[chart->second].push_back(std::move(entry));
    } else {
      // A plot's name has a function's, whose slashes make no folders.
      const bool is_plot = source.snapshot.series[entry.id.series_index()]->signal == Signal::plot;
      (is_plot ? result : counters).push_back(std::move(entry));
    }
  }
  for (auto& [name, members] : charts) {
    if (members.size() == 1) {
      result.push_back(std::move(members[0]));
    } else {
      add_counter_group(source, name, std::move(members), true, result);
    }
  }
  add_by_folder(source, std::move(counters), 0, 0, result);
  entries = std::move(result);
}

}  // namespace kymo::viewer
