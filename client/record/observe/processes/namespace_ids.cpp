#include "client/record/observe/processes/namespace_ids.hpp"

#include "server/observe/sources/procfs.hpp"

namespace kymo::record {

std::optional<uint32_t> inner_id_of(uint32_t pid, uint32_t thread) {
  std::optional<uint32_t> inner;
  // The line has the thread's id in each namespace, from that of /proc inwards.
  sources::visit_lines(sources::Path("/proc/%u/task/%u/status", pid, thread), [&](std::string_view line) {
    if (sources::take_word(line) != "NSpid:") return;
    while (!line.empty()) inner = static_cast<uint32_t>(sources::take_number(line));
  });
  return inner;
}

void NamespaceIds::learn(uint32_t inner, uint32_t outer) {
  outer_ids_[inner] = outer;
}

void NamespaceIds::refresh() {
  std::set<int> living;
  sources::visit_numbers(sources::Path("/proc/%u/task", pid_), [&](int thread) {
    living.insert(thread);
    if (living_.contains(thread)) return;
    if (const std::optional<uint32_t> inner = inner_id_of(pid_, static_cast<uint32_t>(thread)))
      learn(*inner, static_cast<uint32_t>(thread));
  });
  living_ = std::move(living);
}

uint32_t NamespaceIds::outer_id(uint32_t inner) {
  if (unmatched_.contains(inner)) return kUnmatched + inner;
  if (!outer_ids_.contains(inner)) refresh();
  const auto after = outer_ids_.lower_bound(inner);
  if (after != outer_ids_.end() && after->first == inner) return after->second;
  // The thread started and ended between two polls. Both namespaces assign ids in sequence, so if the known ids on
  // either side are equally far apart in both, nothing else was started in between, and the id can be interpolated.
  if (after != outer_ids_.end() && after != outer_ids_.begin()) {
    const auto before = std::prev(after);
    if (after->second - before->second == after->first - before->first) return before->second + inner - before->first;
  }
  unmatched_.insert(inner);
  return kUnmatched + inner;
}

}  // namespace kymo::record
