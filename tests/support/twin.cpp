// Computes the reference results from the stream builder's lists of zones.
#include "tests/support/twin.hpp"

#include <set>

namespace kymo::test {
namespace {

void add(Values& sum, const Values& more) {
  for (size_t metric = 0; metric < sum.size(); ++metric) sum[metric] += more[metric];
}

bool is_within(const TrueZone& zone, Range range) {
  if (zone.begin == zone.end) return range.from <= zone.begin && zone.begin < range.to;
  return zone.begin < range.to && zone.end > range.from;
}

Nanos time_of(const TrueZone& zone, Range range, const std::vector<TrueGap>& gaps) {
  const Nanos from = std::max(zone.begin, range.from);
  const Nanos to = std::min(zone.end, range.to);
  Nanos time = std::max<Nanos>(to - from, 0);
  for (const TrueGap& gap : gaps) time -= std::max<Nanos>(std::min(to, gap.end) - std::max(from, gap.begin), 0);
  return time;
}

}  // namespace

Twin::Twin(const StreamBuilder& truth, TrueScope scope) : truth_(truth), scope_(std::move(scope)) {
  if (scope_.call) scope_.range = {};
  for (const uint32_t thread : scope_.threads) add_thread(thread);
  std::erase_if(stacks_, [](const auto& entry) { return entry.second == Row(); });
}

void Twin::add_thread(uint32_t thread) {
  const std::vector<TrueZone>& zones = truth_.zones[thread];
  std::vector<std::pair<const Names, Row>*> entries(zones.size());
  for (size_t index = 0; index < zones.size(); ++index) {
    const TrueZone& zone = zones[index];
    if (zone.is_lost || zone.end < scope_.range.from || zone.begin >= scope_.range.to) continue;
    auto* const parent = zone.parent >= 0 ? entries[zone.parent] : nullptr;
    const bool is_root = scope_.call ? index == *scope_.call : !scope_.function || zone.name == *scope_.function;
    if (parent == nullptr && !is_root) continue;
    Names stack = parent != nullptr ? parent->first : Names{"thread " + std::to_string(thread)};
    stack.push_back(zone.name);
    Row& row = (entries[index] = &*stacks_.try_emplace(std::move(stack)).first)->second;

    const Nanos time = time_of(zone, scope_.range, truth_.gaps[thread]);
    row.self[0] += time;
    if (parent != nullptr) parent->second.self[0] -= time;
    if (!is_within(zone, scope_.range)) continue;
    zones_.emplace_back(thread, &zone);
    if (zone.unfinished) ++row.lengths.unfinished;
    if (!zone.unfinished) row.lengths.add_finished(zone.end - zone.begin);
  }
  for (const TrueAmount& amount : truth_.amounts[thread]) {
    if (entries[amount.zone] != nullptr && scope_.range.from <= amount.time && amount.time < scope_.range.to)
      entries[amount.zone]->second.self[amount.metric == kMetricNames[1] ? 1 : 2] += amount.value;
  }
}

std::map<Names, Twin::Row> Twin::flat(bool has_threads) const {
  std::map<Names, Row> rows;
  for (const auto& [stack, own] : stacks_) {
    const std::string thread = has_threads ? stack[0] : "";
    rows[{thread, stack.back()}].lengths.merge(own.lengths);
    add(rows[{thread, stack.back()}].self, own.self);
    for (const std::string& name : std::set(stack.begin() + 1, stack.end()))
      add(rows[{thread, name}].inclusive, own.self);
  }
  std::erase_if(rows, [](const auto& entry) { return entry.second == Row(); });
  return rows;
}

Twin::Tree Twin::tree(bool is_bottom_up, bool has_threads, size_t metric) const {
  Tree nodes;
  for (const auto& [stack, own] : stacks_) {
    const auto count = static_cast<int64_t>(own.lengths.count());
    if (count == 0 && own.self[metric] == 0) continue;
    Names path;
    if (has_threads) nodes[path = {stack[0]}][1] += own.self[metric];
    for (size_t step = 1; step < stack.size(); ++step) {
      path.push_back(stack[is_bottom_up ? stack.size() - step : step]);
      auto& node = nodes[path];
      node[0] += is_bottom_up || step + 1 == stack.size() ? count : 0;
      node[1] += own.self[metric];
    }
    nodes[path][2] += own.self[metric];
  }
  return nodes;
}

std::pair<Twin::CallerRows, Twin::CallerRows> Twin::callers_and_callees(const std::string& function) const {
  CallerRows callers;
  CallerRows callees;
  for (const auto& [stack, own] : stacks_) {
    const size_t top = stack.size() - 1;
    if (stack[top - 1] == function) callees[stack[top]].first += own.lengths.count();
    size_t innermost = top;
    while (innermost != 0 && stack[innermost] != function) --innermost;
    if (innermost == 0) continue;
    auto& caller = callers[innermost == 1 ? "(root)" : stack[innermost - 1]];
    add(caller.second, own.self);
    if (innermost == top) caller.first += own.lengths.count();
    if (innermost != top) add(callees[stack[innermost + 1]].second, own.self);
  }
  for (CallerRows* caller_rows : {&callers, &callees})
    std::erase_if(*caller_rows, [](const auto& entry) { return entry.second == CallerRows::mapped_type(); });
  return {callers, callees};
}

Twin::Calls Twin::calls(const std::string& function) const {
  Calls result;
  std::map<uint32_t, Nanos> last_begins;
  for (const auto& [thread, zone] : zones_) {
    if (zone->name != function) continue;
    if (!zone->unfinished) result.lengths.push_back(zone->end - zone->begin);
    int above = zone->parent;
    while (above >= 0 && truth_.zones[thread][above].name != function) above = truth_.zones[thread][above].parent;
    if (above >= 0) continue;
    if (last_begins.contains(thread)) result.periods.add_finished(zone->begin - last_begins[thread]);
    last_begins[thread] = zone->begin;
  }
  std::sort(result.lengths.begin(), result.lengths.end());
  return result;
}

}  // namespace kymo::test
