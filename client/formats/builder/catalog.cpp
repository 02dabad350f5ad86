#include "client/formats/builder/catalog.hpp"

#include <fmt/format.h>

namespace kymo::formats {
namespace {

constexpr unsigned kUnitShift = 56;

}  // namespace

void Catalog::join(std::initializer_list<std::string_view> parts) {
  size_t size = 0;
  for (const std::string_view part : parts) size += sizeof(uint32_t) + part.size();
  key_.resize(size);
  char* next = key_.data();
  for (const std::string_view part : parts) {
    store(reinterpret_cast<uint8_t*>(next), static_cast<uint32_t>(part.size()));
    next = std::copy(part.begin(), part.end(), next + sizeof(uint32_t));
  }
}

void Catalog::refuse(size_t limit, const char* what) {
  if (status.ok()) {
    status = Error{fmt::format("{} {}: it goes past the limit of {} {}", position->unit, position->number,
                               fmt::group_digits(limit), what)};
  }
}

std::string_view Catalog::bounded(std::string_view text) {
  if (text.size() > kMaxTextBytes) report("a name or text was cut to the limit of 16,384 bytes", *position);
  return text.substr(0, kMaxTextBytes);
}

uint32_t Catalog::add_thread(std::string_view pid, std::string_view tid) {
  constexpr size_t kLongestId = 256;
  pid = pid.substr(0, kLongestId);
  tid = tid.substr(0, kLongestId);
  join({pid, tid});
  if (const auto found = thread_indices_.find(key_); found != thread_indices_.end()) return found->second;
  if (threads.size() == Builder::kMostThreads) {
    refuse(Builder::kMostThreads, "threads");
    return 0;
  }
  const auto [process, is_new] = process_indices_.try_emplace(std::string(pid), processes.size());
  if (is_new) processes.push_back({std::string(pid)});
  threads.push_back({.id = std::string(tid), .process = process->second});
  return thread_indices_[key_] = static_cast<uint32_t>(threads.size() - 1);
}

uint32_t Catalog::add_name(Name name) {
  std::string_view* const parts[] = {&name.text, &name.category, &name.file, &name.unit, &name.module};
  for (std::string_view* part : parts) *part = bounded(*part);
  join({name.text, name.category, name.file, name.unit, name.module, as_text(bytes_of(name.line))});
  if (const auto found = name_indices_.find(key_); found != name_indices_.end()) return found->second;
  if (names.size() > Builder::kMostNames || key_bytes_ > Builder::kMostNameBytes) {
    report("a name past the limit of 1,000,000 names, or of 256 MiB for all, is shown as (no name)", *position);
    return 0;
  }
  key_bytes_ += key_.size();
  const std::string_view key = keys_.emplace_back(key_);
  size_t offset = 0;
  for (std::string_view* part : parts) {
    *part = key.substr(offset + sizeof(uint32_t), part->size());
    offset += sizeof(uint32_t) + part->size();
  }
  const auto number = static_cast<uint32_t>(names.size());
  name.plain = plain_names_.try_emplace(name.text, number).first->second;
  names.push_back(name);
  return name_indices_[key] = number;
}

uint32_t Catalog::add_stack(uint32_t callers, uint32_t name) {
  if (const uint32_t found = stack_indices_.find(callers, name)) return found;
  if (stacks.size() > Builder::kMostStacks) {
    refuse(Builder::kMostStacks, "different stacks");
    return callers;
  }
  stacks.push_back({callers, name});
  return stack_indices_(callers, name) = static_cast<uint32_t>(stacks.size() - 1);
}

uint32_t Catalog::add_event(std::string_view name, std::string_view unit) {
  name = bounded(name);
  unit = bounded(unit);
  join({name, unit});
  if (const auto found = event_indices_.find(key_); found != event_indices_.end()) return found->second;
  if (events.size() == Builder::kMostEvents) {
    refuse(Builder::kMostEvents, "kinds of sample");
    return 0;
  }
  events.push_back({std::string(name.empty() ? "samples" : name), std::string(unit)});
  return event_indices_[key_] = static_cast<uint32_t>(events.size() - 1);
}

void Catalog::add_weight(uint32_t event, int64_t weight) {
  // A heavy sample is stored in many pieces, so the sum over all events bounds the work.
  constexpr int64_t kMostOfAllEvents = 4 * Builder::kMostWeight;
  if (weight > Builder::kMostWeight - events[event].total_weight)
    return refuse(Builder::kMostWeight, "(2^60) for the sum of one event's weights");
  if (weight > kMostOfAllEvents - weight_of_all_events_)
    return refuse(kMostOfAllEvents, "(2^62) for the sum of all events' weights");
  events[event].total_weight += weight;
  weight_of_all_events_ += weight;
}

uint32_t Catalog::add_sample_track(uint32_t thread, uint32_t event) {
  if (const uint32_t found = sample_track_numbers_.find(thread, event)) return found - 1;
  if (sample_tracks.size() == Builder::kMostThreads) {
    refuse(Builder::kMostThreads, "rows of samples");
    return 0;
  }
  sample_tracks.push_back({thread, event});
  return (sample_track_numbers_(thread, event) = static_cast<uint32_t>(sample_tracks.size())) - 1;
}

void Catalog::report(std::string_view what, InputPosition where, bool is_warning) {
  constexpr size_t kMostKinds = 60;
  auto found = findings_.find(what);
  if (found == findings_.end()) {
    if (findings_.size() >= kMostKinds) what = "something of yet another kind was skipped or repaired";
    found = findings_.try_emplace(std::string(what), Finding{0, where, is_warning}).first;
  }
  Finding& finding = found->second;
  ++finding.count;
  if (where.unit == finding.first.unit && where.number < finding.first.number) finding.first = where;
}

void Catalog::report(std::string_view what, uint64_t encoded_position, bool is_warning) {
  report(what, {units_[encoded_position >> kUnitShift], encoded_position & ((uint64_t{1} << kUnitShift) - 1)},
         is_warning);
}

uint64_t Catalog::encoded_position() {
  const auto unit = static_cast<uint64_t>(std::find(units_.begin(), units_.end(), position->unit) - units_.begin());
  if (unit == units_.size()) units_.push_back(position->unit);
  return unit << kUnitShift | position->number;
}

std::vector<Remark> Catalog::remarks() const {
  std::vector<Remark> all;
  for (const auto& [what, finding] : findings_) {
    std::string tail = finding.count != 1 ? fmt::format("{} times", fmt::group_digits(finding.count)) : "";
    if (finding.first.number != 0) {
      tail += fmt::format("{}at {} {}", tail.empty() ? "" : ", first ", finding.first.unit,
                          fmt::group_digits(finding.first.number));
    }
    all.push_back({tail.empty() ? what : fmt::format("{} ({})", what, tail), finding.is_warning});
  }
  return all;
}

}  // namespace kymo::formats
