#include "client/formats/perfetto/clocks.hpp"

namespace kymo::formats::perfetto {
namespace {

bool is_of_sequence(uint64_t clock) {
  return clock >= 64 && clock < 128;
}

uint64_t multiplier_of(const Message& clock) {
  return std::max<uint64_t>(clock.number(snapshot::kMultiplier), 1);
}

}  // namespace

std::vector<Clocks::Reading> Clocks::shared_readings_in(const Message& snapshot) {
  constexpr size_t kMostClocks = 16;
  std::vector<Reading> readings;
  snapshot.for_each(snapshot::kClocks, [&](const Message& clock) {
    const uint64_t id = clock.number(snapshot::kClockId);
    if (!is_of_sequence(id) && readings.size() < kMostClocks)
      readings.push_back({id, clock.number(snapshot::kTimestamp) * multiplier_of(clock)});
  });
  return readings;
}

void Clocks::learn(const Message& snapshot) {
  constexpr size_t kMostSnapshots = 100'000;
  if (!primary_ && snapshot.number(snapshot::kPrimaryClock) != 0) primary_ = snapshot.number(snapshot::kPrimaryClock);
  std::vector<Reading> readings = shared_readings_in(snapshot);
  if (readings.size() < 2) return;
  if (snapshots_.size() == kMostSnapshots)
    return builder_.report("a snapshot of the clocks past the limit of 100,000 was skipped");
  snapshots_.push_back(std::move(readings));
}

std::optional<uint64_t> Clocks::on_primary(const Reading& reading) const {
  if (reading.clock == primary_) return reading.nanoseconds;
  const auto offsets = offsets_.find(reading.clock);
  if (offsets == offsets_.end()) return std::nullopt;
  const auto after = offsets->second.upper_bound(reading.nanoseconds);
  return reading.nanoseconds + (after != offsets->second.begin() ? std::prev(after) : after)->second;
}

std::optional<uint64_t> Clocks::on_primary(const std::vector<Reading>& readings) const {
  for (const Reading& reading : readings) {
    if (reading.clock == primary_) return reading.nanoseconds;
  }
  for (const Reading& reading : readings) {
    if (const std::optional<uint64_t> time = on_primary(reading)) return time;
  }
  return std::nullopt;
}

void Clocks::relate() {
  constexpr int kLongestChain = 4;
  primary_ = primary_.value_or(kBootClock);
  for (int round = 0; round < kLongestChain; ++round) {
    std::erase_if(snapshots_, [&](const std::vector<Reading>& readings) {
      const std::optional<uint64_t> time = on_primary(readings);
      if (!time) return false;
      for (const Reading& reading : readings)
        offsets_[reading.clock][reading.nanoseconds] = *time - reading.nanoseconds;
      return true;
    });
  }
  if (const std::optional<uint64_t> epoch = on_primary(Reading{kRealTimeClock, 0}))
    builder_.set_origin(static_cast<Nanos>(0 - *epoch));
}

Nanos Clocks::convert(uint64_t clock, uint64_t nanoseconds) {
  const std::optional<uint64_t> time = on_primary(Reading{clock, nanoseconds});
  const uint64_t used = time ? primary_.value_or(clock) : clock;
  if (!first_used_) first_used_ = used;
  if (used != first_used_)
    builder_.report("a time was taken as it is, since no snapshot relates its clock to the others");
  return static_cast<Nanos>(time.value_or(nanoseconds));
}

Nanos Clocks::offset_at(uint64_t clock, Nanos time) const {
  // Offsets are looked up by the clock's own reading, which the first round estimates.
  uint64_t offset = 0;
  for (int round = 0; round < 2; ++round) {
    const uint64_t reading = static_cast<uint64_t>(time) - offset;
    offset = on_primary(Reading{clock, reading}).value_or(reading) - reading;
  }
  return static_cast<Nanos>(offset);
}

void Clocks::take(const Message& snapshot, Sequence& sequence) {
  const std::vector<Reading> readings = shared_readings_in(snapshot);
  snapshot.for_each(snapshot::kClocks, [&](const Message& clock) {
    const uint64_t id = clock.number(snapshot::kClockId);
    if (!is_of_sequence(id) || readings.empty()) return;
    const std::optional<uint64_t> related = on_primary(readings);
    const uint64_t time =
        related ? *related : static_cast<uint64_t>(convert(readings[0].clock, readings[0].nanoseconds));
    const uint64_t own = clock.number(snapshot::kTimestamp);
    sequence.clocks[id] = {multiplier_of(clock), clock.number(snapshot::kIsIncremental) != 0, own,
                           time - own * multiplier_of(clock)};
  });
}

std::optional<Nanos> Clocks::time_of(const Message& packet, Sequence& sequence) {
  const std::optional<ProtobufField> stamp = packet.find(packet::kTimestamp);
  if (!stamp) return std::nullopt;
  const uint64_t id = packet.number(packet::kClockId, sequence.defaults().number(defaults::kClockId));
  if (!is_of_sequence(id)) return convert(id != 0 ? id : primary_.value_or(kBootClock), stamp->number);
  const auto found = sequence.clocks.find(id);
  if (found == sequence.clocks.end()) return std::nullopt;
  Sequence::Clock& clock = found->second;
  const uint64_t own = clock.is_incremental ? clock.last += stamp->number : stamp->number;
  return static_cast<Nanos>(own * clock.multiplier + clock.offset);
}

}  // namespace kymo::formats::perfetto
