#include "client/record/observe/timers/timer_rings.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <bit>
#include <utility>

namespace kymo::record {

TimerRings::~TimerRings() {
  while (!rings_.empty()) remove(rings_.begin());
  copy_.release();
}

void TimerRings::remove(std::map<uint32_t, Ring>::iterator ring) {
  const sources::SampleRing& shared = ring->second.shared;
  shared.header().limit = Clock::none;
  munmap(shared.memory().data(), shared.memory().size());
  rings_.erase(ring);
}

void TimerRings::add(uint32_t pid, int file, Callback<const sources::Record&> visit) {
  constexpr size_t kMostBytes = size_t{64} << 20U;
  // A file that could shrink would give this process SIGBUS.
  struct stat status {};
  const int seals = fcntl(file, F_GET_SEALS);
  if (seals < 0 || (seals & F_SEAL_SHRINK) == 0 || fstat(file, &status) != 0) return;
  const auto bytes = static_cast<size_t>(status.st_size);
  const size_t data_bytes = bytes - sizeof(sources::SampleRingHeader);
  if (!std::has_single_bit(data_bytes) || data_bytes < sources::SampleRing::kMostStackBytes || data_bytes > kMostBytes)
    return;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  if (memory == MAP_FAILED) return;
  // The process has done an exec, and the earlier program's samples come first.
  if (const auto earlier = rings_.find(pid); earlier != rings_.end()) {
    drain(earlier->second, visit);
    remove(earlier);
  }
  const auto ring =
      rings_.emplace(pid, Ring{pid, sources::SampleRing({static_cast<uint8_t*>(memory), bytes}), now()}).first;
  if (is_stopped_) remove(ring);
}

void TimerRings::drain(Ring& ring, Callback<const sources::Record&> visit) {
  if (ring.ids) ring.ids->refresh();
  ring.shared.drain(copy_, [&](const sources::Record& written) {
    sources::Record record = written;
    Observation& seen = record.observation;
    if (seen.kind == Observed::named && seen.thread != ring.pid) ring.ids.emplace(ring.pid, seen.thread);
    seen.pid = ring.pid;
    if (ring.ids && seen.kind == Observed::command) seen.number = 0;
    if (ring.ids) seen.thread = ring.ids->outer_id(seen.thread);
    visit(record);
  });
}

void TimerRings::drain(Callback<const sources::Record&> visit) {
  const auto drain_all = [&] {
    for (auto& each : rings_) drain(each.second, visit);
  };
  bool has_drained = false;
  if (source_.admit) {
    source_.admit([&](uint32_t pid, int file) {
      // A ring that is replaced is drained at once, and a child must not become known before its parent.
      if (rings_.contains(pid) && !std::exchange(has_drained, true)) drain_all();
      add(pid, file, visit);
    });
  }
  drain_all();
}

void TimerRings::keep_only(Nanos time, const std::function<bool(uint32_t pid)>& is_alive) {
  for (auto next = rings_.begin(); next != rings_.end();) {
    const auto ring = next++;
    if (ring->second.admitted < time && !is_alive(ring->first)) remove(ring);
  }
}

void TimerRings::detect_io_uring() {
  for (const auto& [pid, ring] : rings_) {
    sources::SampleRingHeader& header = ring.shared.header();
    if (header.clock == Clock::total && header.limit == Clock::total &&
        sources::cpu_timers::uses_io_uring(static_cast<int>(pid)))
      header.limit = sources::cpu_timers::harmless_clock(true);
  }
}

void TimerRings::stop() {
  is_stopped_ = true;
  keep_only(kEndOfTime, [](uint32_t) { return false; });
}

void TimerRings::stop(uint32_t pid) {
  if (const auto ring = rings_.find(pid); ring != rings_.end()) ring->second.shared.header().limit = Clock::none;
}

TimerRings::Clock TimerRings::clock_of(uint32_t pid) const {
  const auto ring = rings_.find(pid);
  return ring != rings_.end() ? ring->second.shared.header().clock.load() : Clock::none;
}

}  // namespace kymo::record
