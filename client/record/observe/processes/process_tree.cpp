#include "client/record/observe/processes/process_tree.hpp"

#include <unistd.h>

#include "server/observe/sources/module.hpp"

namespace kymo::record {

ProcessTree::ProcessTree(const std::vector<int>& roots) : root_(static_cast<uint32_t>(roots[0])) {
  for (const int pid : roots) add_thread(static_cast<uint32_t>(pid), static_cast<uint32_t>(pid));
}

void ProcessTree::add_thread(uint32_t pid, uint32_t thread) {
  members_[pid].threads.insert(thread);
  owners_[thread] = pid;
}

void ProcessTree::take(const Observation& observation) {
  const uint32_t pid = observation.pid;
  if (observation.kind == Observed::born && has(static_cast<uint32_t>(observation.number >> 32U))) members_[pid];
  if (observation.kind == Observed::named && (observation.code & Observation::kExec) != 0 && has(pid)) {
    for (const uint32_t thread : std::exchange(members_[pid].threads, {})) owners_.erase(thread);
    add_thread(pid, pid);
    members_[pid].name = observation.text;
    members_[pid].jit_files.reset();  // their entries belong to the old address space
    members_[pid].generated_code = {};
    members_[pid].code.clear();
  }
  const auto member = members_.find(pid);
  if (member == members_.end()) return;
  if (observation.kind == Observed::born || observation.kind == Observed::found) add_thread(pid, observation.thread);
  if (observation.kind != Observed::died) return;
  owners_.erase(observation.thread);
  member->second.threads.erase(observation.thread);
  if (member->second.threads.empty()) members_.erase(member);
}

void ProcessTree::remove(uint32_t pid) {
  members_.erase(pid);
  unrelated_.insert(static_cast<int>(pid));
}

JitFiles& ProcessTree::jit_files_of(uint32_t pid) {
  std::optional<JitFiles>& files = members_[pid].jit_files;
  return files ? *files : files.emplace(pid);
}

bool ProcessTree::note_code(uint32_t pid, const sources::CodeRange& range) {
  constexpr size_t kMostRanges = 65536;
  const std::string_view path = range.path;
  const bool has_file =
      (path.starts_with('/') && !path.starts_with("//") && !path.starts_with("/memfd:")) || path.starts_with("[v");
  const auto member = members_.find(pid);
  if (member == members_.end() || (has_file && !JitFiles::is_dump(path))) return false;
  const bool is_first = !member->second.jit_files;
  JitFiles& files = jit_files_of(pid);
  if (has_file) files.add_dump(path);
  if (AddressSpace& generated = member->second.generated_code; !has_file && generated.size() < kMostRanges)
    generated.add(range.start, {range.end});
  return is_first || has_file;
}

bool ProcessTree::has_generated_code(uint32_t pid, uint64_t address) const {
  const auto member = members_.find(pid);
  return member != members_.end() && member->second.generated_code.find(address) != nullptr;
}

void ProcessTree::find_children() {
  std::set<int> unrelated;
  std::multimap<uint32_t, int> by_parent;
  sources::visit_numbers("/proc", [&](int pid) {
    if (has(static_cast<uint32_t>(pid))) return;
    unrelated.insert(pid);
    const std::optional<sources::TaskState> task = unrelated_.contains(pid) ? std::nullopt : sources::read_task(pid);
    if (task && !task->has_ended() && pid != getpid()) by_parent.emplace(task->parent, pid);
  });
  for (std::vector<int> parents = pids(); !parents.empty();) {
    auto [each, end] = by_parent.equal_range(static_cast<uint32_t>(parents.back()));
    for (parents.pop_back(); each != end; ++each) {
      parents.push_back(each->second);
      unrelated.erase(each->second);
      members_[static_cast<uint32_t>(each->second)];
    }
  }
  unrelated_ = std::move(unrelated);
}

void ProcessTree::add_code(uint32_t pid, const sources::CodeRange& range, Nanos time, Observe observe) {
  if (!has(pid) || !members_[pid].code.emplace(range.start, range.end).second) return;
  note_code(pid, range);
  sources::observe_code(static_cast<int>(pid), range, time, observe);
}

void ProcessTree::poll_mappings(uint32_t pid, Nanos time, Observe observe) {
  if (!has(pid)) return;
  std::set<std::pair<uint64_t, uint64_t>> code;
  sources::visit_code(sources::living_thread_of(static_cast<int>(pid)), [&](const sources::CodeRange& range) {
    code.emplace(range.start, range.end);
    add_code(pid, range, time, observe);
  });
  members_[pid].code = std::move(code);
}

void ProcessTree::poll_process(uint32_t pid, Nanos time, Observe observe, std::vector<Observation>& deaths) {
  const auto number = static_cast<int>(pid);
  const std::optional<sources::TaskState> task = sources::read_task(number);
  std::set<uint32_t> threads;
  sources::visit_numbers(sources::Path("/proc/%d/task", number), [&](int thread) {
    if (task && (thread != number || task->state != 'Z')) threads.insert(static_cast<uint32_t>(thread));
  });
  const std::set<uint32_t> before = members_[pid].threads;
  const std::string name = task ? task->name.data() : members_[pid].name;
  const std::string old_name = std::exchange(members_[pid].name, name);
  for (const uint32_t thread : threads) {
    if (!before.contains(thread) || old_name != name)
      sources::observe_thread(number, static_cast<int>(thread),
                              thread == pid && threads.size() == 1 && !old_name.empty() ? Observation::kExec : 0, time,
                              observe);
  }
  if (old_name != name) members_[pid].code.clear();
  // A main thread that went before the others still gives the process its name.
  if (old_name.empty() && !threads.empty() && !threads.contains(pid)) {
    observe({.kind = Observed::named, .time = time, .pid = pid, .thread = pid, .text = name});
    add_thread(pid, pid);
  }
  poll_mappings(pid, time, observe);
  for (const uint32_t thread : members_[pid].threads) {
    if (!threads.contains(thread)) deaths.push_back({Observed::died, time, pid, thread});
  }
  if (members_[pid].threads.empty()) members_.erase(pid);
}

std::vector<Observation> ProcessTree::poll(Nanos time, Observe observe) {
  std::vector<Observation> deaths;
  for (const int pid : pids()) poll_process(static_cast<uint32_t>(pid), time, observe, deaths);
  return deaths;
}

void ProcessTree::read_jit_maps(Nanos time, Observe observe) {
  for (auto& [pid, member] : members_) {
    if (member.jit_files) member.jit_files->catch_up(time, observe);
  }
}

void ProcessTree::read_last_jit_maps(const Observation& observation, Observe observe) {
  const bool is_exec = observation.kind == Observed::named && (observation.code & Observation::kExec) != 0;
  const auto member = is_exec || observation.kind == Observed::died ? members_.find(observation.pid) : members_.end();
  if (member != members_.end() && member->second.jit_files && (is_exec || member->second.threads.size() <= 1))
    member->second.jit_files->catch_up(observation.time, observe);
}

uint32_t ProcessTree::process_of(uint32_t thread) const {
  const auto owner = owners_.find(thread);
  return owner != owners_.end() ? owner->second : 0;
}

std::vector<int> ProcessTree::survivors(size_t most, const std::set<int>& ignored) const {
  std::vector<int> living;
  for (auto each = members_.begin(); each != members_.end() && living.size() < most; ++each) {
    // A death may have been among records that were lost.
    const auto pid = static_cast<int>(each->first);
    const std::optional<sources::TaskState> task = ignored.contains(pid) ? std::nullopt : sources::read_task(pid);
    if (task && !task->has_ended()) living.push_back(pid);
  }
  return living;
}

std::vector<int> ProcessTree::pids() const {
  std::vector<int> all;
  all.reserve(members_.size());
  for (const auto& [pid, member] : members_) all.push_back(static_cast<int>(pid));
  return all;
}

std::vector<std::pair<int, int>> ProcessTree::threads() const {
  std::vector<std::pair<int, int>> all;
  for (const auto& [pid, member] : members_) {
    for (const uint32_t thread : member.threads) all.emplace_back(pid, thread);
  }
  return all;
}

}  // namespace kymo::record
