#include "client/analysis/search/line_scan.hpp"

#include <algorithm>
#include <charconv>

namespace kymo::analysis {

std::shared_ptr<LineScan> LineScan::create(const Dictionary& dictionary, std::string_view text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return nullptr;
  uint32_t line = 0;
  const char* end = text.data() + text.size();
  if (std::from_chars(text.data() + colon + 1, end, line).ptr != end || line == 0) return nullptr;
  const auto scan = std::make_shared<LineScan>(dictionary, text.substr(0, colon), line);
  scan->learn_names();
  return scan->names_.empty() ? nullptr : scan;
}

bool LineScan::is_at_line(SiteId id) const {
  const Site& site = dictionary_.site(id);
  if (site.line != line_) return false;
  const std::string& path = dictionary_.text(site.file);
  return path.ends_with(file_) && (path.size() == file_.size() || path[path.size() - file_.size() - 1] == '/');
}

void LineScan::learn_names() const {
  for (; labels_seen_ < dictionary_.label_count(); ++labels_seen_) {
    if (const Label& label = dictionary_.label(labels_seen_); wants(label)) names_.insert(label.name);
  }
}

bool LineScan::may_be_in(const NameRow& row) const {
  const std::lock_guard lock(mutex_);
  learn_names();
  return names_.contains(row.name);
}

/// A position holds until the next one of its depth, or else until its function leaves the stack.
std::vector<LineScan::LineInterval> LineScan::intervals_in(const ZoneLeaf& leaf, Range range) const {
  std::vector<LineInterval> intervals;
  std::vector<std::optional<size_t>> open(leaf.rows.size());
  for (const ZonePosition& position : leaf.positions) {
    const std::vector<Zone>& row = leaf.rows[position.depth];
    const auto after =
        std::partition_point(row.begin(), row.end(), [&](const Zone& zone) { return zone.begin <= position.time; });
    const Zone* zone = after != row.begin() && is_at_line(position.site) ? &after[-1] : nullptr;
    std::optional<size_t>& last = open[position.depth];
    if (last && intervals[*last].zone == zone) continue;
    if (last) intervals[*last].range.to = std::min(intervals[*last].range.to, position.time);
    last = zone != nullptr ? std::optional(intervals.size()) : std::nullopt;
    if (zone != nullptr) intervals.push_back({position.depth, zone, {position.time, zone->end}});
  }
  std::erase_if(intervals, [&](const LineInterval& interval) {
    return range.overlap(interval.range.from, interval.range.to) == 0;
  });
  return intervals;
}

void LineScan::visit_stretches(const Dictionary& dictionary, const NodeRef& ref, const ZoneLeaf& leaf, Range range,
                               const Visit& visit) const {
  if (leaf.positions.empty()) return FunctionScan::visit_stretches(dictionary, ref, leaf, range, visit);
  for (const LineInterval& interval : intervals_in(leaf, range)) {
    Nanos time = interval.range.from;
    const auto advance_to = [&](Nanos until, uint8_t state) {
      until = std::min(until, interval.range.to);
      if (until > time) visit(std::exchange(time, until), until, state | NodeMap::kOneStart);
    };
    if (interval.depth + 1 < leaf.rows.size()) {
      for (const Zone& callee : touching(leaf.rows[interval.depth + 1], interval.range)) {
        advance_to(callee.begin, kRunning);
        advance_to(callee.end, kSuspended);
      }
    }
    advance_to(interval.range.to, kRunning);
  }
}

std::pair<const Zone*, uint32_t> LineScan::innermost_in(const Dictionary& dictionary, const ZoneLeaf& leaf,
                                                        Range range) const {
  if (leaf.positions.empty()) return FunctionScan::innermost_in(dictionary, leaf, range);
  const std::vector<LineInterval> intervals = intervals_in(leaf, range);
  const auto deepest =
      std::max_element(intervals.begin(), intervals.end(),
                       [](const LineInterval& left, const LineInterval& right) { return left.depth < right.depth; });
  if (deepest == intervals.end()) return {};
  return {deepest->zone, deepest->depth};
}

std::shared_ptr<const FunctionScan> scan_for_row(const Dictionary& dictionary, NameId title) {
  if (dictionary.first_site_of(title) == 0) {
    if (std::shared_ptr<LineScan> scan = LineScan::create(dictionary, dictionary.text(title))) return scan;
  }
  return std::make_shared<FunctionScan>(title);
}

}  // namespace kymo::analysis
