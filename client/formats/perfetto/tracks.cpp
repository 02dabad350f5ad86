#include "client/formats/perfetto/tracks.hpp"

#include <fmt/core.h>

namespace kymo::formats::perfetto {
namespace {

std::string_view name_in(const Message& descriptor) {
  for (const uint32_t field : {track::kName, track::kStaticName, track::kAtraceName}) {
    if (const std::string_view name = descriptor.text(field); !name.empty()) return name.substr(0, kMaxTextBytes);
  }
  return {};
}

int64_t pid_in(const Message& descriptor) {
  return static_cast<int32_t>(descriptor.number(track::kPid));
}

}  // namespace

void Tracks::count_bytes(size_t size) {
  constexpr size_t kEntryBytes = 256;
  if ((bytes_ += kEntryBytes + size) > size_t{512} << 20U)
    status_ = Error{"the descriptions of its tracks take more than 512 MiB"};
}

void Tracks::name_process(int64_t pid, std::string_view name) {
  if (!name.empty() && process_names_.insert_or_assign(pid, name.substr(0, kMaxTextBytes)).second)
    count_bytes(name.size());
}

void Tracks::learn_process(const Message& descriptor) {
  std::string_view name = descriptor.text(track::kProcessName);
  descriptor.for_each(track::kCommandLine, [&](const Message& argument) {
    if (name.empty()) name = argument.bytes();
  });
  name_process(pid_in(descriptor), name);
  if (!name.empty()) schedule_.set_command(descriptor.small(track::kPid), 0, std::string(name) + '\0');
}

void Tracks::learn_thread(const Message& descriptor) {
  const std::string_view name = descriptor.text(track::kThreadName).substr(0, kMaxTextBytes);
  if (!name.empty() &&
      thread_names_.insert_or_assign({pid_in(descriptor), descriptor.integer(track::kTid)}, name).second)
    count_bytes(name.size());
  schedule_.set_process(descriptor.small(track::kTid), descriptor.small(track::kPid));
  schedule_.set_name(descriptor.small(track::kTid), name);
}

void Tracks::learn_process_tree(const Message& tree) {
  constexpr uint32_t kProcesses = 1, kThreads = 2, kId = 1, kParent = 2, kThreadName = 2, kArguments = 3,
                     kProcessOfThread = 3;
  tree.for_each(kProcesses, [&](const Message& process) {
    std::string command;
    process.for_each(kArguments, [&](const Message& argument) { command.append(argument.bytes()).append(1, '\0'); });
    schedule_.set_command(process.small(kId), process.small(kParent), command);
    name_process(process.small(kId), std::string_view(command).substr(0, command.find('\0')));
  });
  tree.for_each(kThreads, [&](const Message& thread) {
    schedule_.set_process(thread.small(kId), thread.small(kProcessOfThread));
    schedule_.set_name(thread.small(kId), thread.text(kThreadName));
  });
}

void Tracks::learn_track(const Message& descriptor) {
  if (descriptor.has(track::kProcess)) learn_process(descriptor[track::kProcess]);
  if (descriptor.has(track::kThread)) learn_thread(descriptor[track::kThread]);
  is_of_chromium_ |= descriptor.has(track::kChromeProcess) || descriptor.has(track::kChromeThread);
  Track& track = tracks_[descriptor.number(track::kUuid)];
  if (!track.descriptor.empty() && (name_in(descriptor).empty() || !name_in(Message(track.descriptor)).empty())) return;
  track.descriptor = descriptor.bytes();
  ++tracks_by_name_[std::string(name_in(descriptor))];
  count_bytes(2 * track.descriptor.size());
}

Builder::Thread Tracks::thread(int64_t pid, int64_t tid) {
  if (pid == 0) pid = schedule_.process_of(static_cast<uint32_t>(tid));
  const Builder::Thread thread = builder_.thread(std::to_string(pid), std::to_string(tid));
  if (const auto name = process_names_.find(pid); name != process_names_.end())
    builder_.name_process(thread, name->second);
  const auto name = thread_names_.find({pid, tid});
  builder_.name_thread(thread,
                       name != thread_names_.end() ? name->second : schedule_.name_of(static_cast<uint32_t>(tid)));
  pids_.try_emplace(thread, pid);
  return thread;
}

int64_t Tracks::pid_of(Builder::Thread thread) const {
  const auto found = pids_.find(thread);
  return found != pids_.end() ? found->second : 0;
}

void Tracks::place_counter(const Message& counter, Place& place) {
  constexpr std::string_view kUnits[] = {"", "ns", "", "bytes"};
  const uint64_t unit = counter.number(track::kUnit);
  place.unit = unit != 0 && unit < std::size(kUnits) ? kUnits[unit] : counter.text(track::kUnitName);
  place.multiplier = static_cast<int64_t>(counter.number(track::kMultiplier, 1));
  place.is_incremental = counter.number(track::kIsIncremental) != 0;
  place.is_of_thread_clock = counter.number(track::kBuiltIn) != 0;
}

/// A track with a name of its own is a row. Where one name has very many tracks, each stands for a request or the like,
/// and so do Chromium's, as in its JSON: their slices are spans.
Place Tracks::place_of(uint64_t uuid, const Message& descriptor) {
  constexpr size_t kMostRowsOfOneName = 64;
  constexpr size_t kDeepest = 16;
  Place place{.name = std::string(name_in(descriptor))};
  std::string path = place.name;
  Message owner = descriptor;
  for (size_t depth = 0; depth < kDeepest && !owner.has(track::kThread) && !owner.has(track::kProcess); ++depth) {
    const auto parent = owner.has(track::kParent) ? tracks_.find(owner.number(track::kParent)) : tracks_.end();
    if (parent == tracks_.end()) break;
    owner = Message(parent->second.descriptor);
    if (!name_in(owner).empty() && !owner.has(track::kThread) && !owner.has(track::kProcess))
      path = fmt::format("{} / {}", name_in(owner), path).substr(0, kMaxTextBytes);
  }
  const bool is_of_thread = owner.has(track::kThread);
  const int64_t pid = pid_in(owner[is_of_thread ? track::kThread : track::kProcess]);
  const int64_t tid = is_of_thread ? owner[track::kThread].integer(track::kTid) : pid;
  const bool has_process = is_of_thread || owner.has(track::kProcess);
  place.thread = has_process ? thread(pid, tid) : builder_.thread({}, {});
  place.is_row = descriptor.has(track::kThread);
  if (descriptor.has(track::kCounter)) {
    place_counter(descriptor[track::kCounter], place);
    place.name = is_of_thread ? fmt::format("{} (thread {})", path, tid) : path;
  } else if (!place.is_row && uuid != 0 && !is_of_chromium_ && !place.name.empty() &&
             tracks_by_name_[place.name] <= kMostRowsOfOneName) {
    place.thread =
        builder_.thread(has_process ? std::to_string(pid) : "", std::to_string(kFirstMadeUpId + ++own_rows_));
    builder_.name_thread(place.thread, path);
    builder_.rank_thread(place.thread, static_cast<int32_t>(descriptor.number(track::kRank)));
    place.is_row = true;
  }
  place.is_of_spans = !place.is_row && uuid != 0 && !descriptor.has(track::kProcess);
  return place;
}

const Place& Tracks::operator[](uint64_t uuid) {
  const auto [entry, is_new] = tracks_.try_emplace(status_.ok() ? uuid : 0);
  if (is_new) count_bytes(0);
  Track& track = entry->second;
  if (!track.place) track.place = place_of(uuid, Message(track.descriptor));
  return *track.place;
}

}  // namespace kymo::formats::perfetto
