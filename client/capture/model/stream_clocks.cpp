#include "client/capture/model/stream_clocks.hpp"

#include <algorithm>
#include <mutex>

namespace kymo::capture {

bool ClockLine::add(const ClockKnot& knot) {
  constexpr int64_t kGreatestRate = int64_t{1} << (ClockKnot::kRateBits - 1);
  if (knot.rate < -kGreatestRate || knot.rate > kGreatestRate) return false;
  if (!knots_.empty() && (knot.own < knots_.back().own || knot.time < knots_.back().time)) return false;
  knots_.push_back(knot);
  return true;
}

Nanos ClockLine::map(Nanos own) const {
  map({&own, 1});
  return own;
}

void ClockLine::map(std::span<Nanos> times) const {
  __extension__ using Wide = __int128;
  if (knots_.empty()) return;
  for (auto time = times.begin(); time != times.end();) {
    const auto next = std::ranges::upper_bound(knots_, *time, {}, &ClockKnot::own);
    const ClockKnot piece = next != knots_.begin() ? *std::prev(next) : ClockKnot{next->own, next->time};
    const ClockKnot limit = next != knots_.end() ? *next : ClockKnot{INT64_MAX, kLatestTime};
    for (; time != times.end() && *time < limit.own; ++time) {
      const Nanos distance = *time - piece.own;
      const auto gain = static_cast<Nanos>(Wide{distance} * piece.rate >> ClockKnot::kRateBits);
      *time = std::clamp(piece.time + distance + gain, kEarliestTime, limit.time);
    }
  }
}

void StreamClocks::set_machine(uint32_t stream, uint32_t machine) {
  if (machine == 0) return;
  const std::unique_lock lock(mutex_);
  if (stream >= machines_.size()) machines_.resize(stream + 1);
  machines_[stream] = machine;
}

bool StreamClocks::add(const ClockRecord& record) {
  const std::unique_lock lock(mutex_);
  Clock& clock = clocks_[record.machine];
  clock.fit = record.fit;
  if (!record.knots.empty()) has_knots_ = true;
  return std::ranges::all_of(record.knots, [&](const ClockKnot& knot) { return clock.line.add(knot); });
}

ClockFit StreamClocks::fit_of(uint32_t machine) const {
  const std::shared_lock lock(mutex_);
  const auto clock = clocks_.find(machine);
  return clock != clocks_.end() ? clock->second.fit : ClockFit{};
}

const ClockLine* StreamClocks::line_of(uint32_t stream) const {
  const auto clock = clocks_.find(stream < machines_.size() ? machines_[stream] : 0);
  return clock != clocks_.end() ? &clock->second.line : nullptr;
}

Nanos StreamClocks::look_up(uint32_t stream, Nanos own) const {
  const std::shared_lock lock(mutex_);
  const ClockLine* line = line_of(stream);
  return line != nullptr && is_time(own) ? line->map(own) : own;
}

bool StreamClocks::decode(uint32_t stream, Bytes body, Block& block) const {
  if (!block.decode(body)) return false;
  if (!has_knots_ || block.header.thread >= kFirstTrackId) return true;
  const std::shared_lock lock(mutex_);
  if (const ClockLine* line = line_of(stream)) {
    for (Nanos* time : {&block.header.start, &block.header.end}) *time = line->map(*time);
    for (StackRecord& zone : block.stack) zone.begin = line->map(zone.begin);
    line->map(block.times);
  }
  return true;
}

void StreamClocks::write(Buffer& out) const {
  const std::shared_lock lock(mutex_);
  out.put_uint(clocks_.size());
  for (const auto& [machine, clock] : clocks_) {
    Buffer record;
    ClockRecord{machine, clock.fit, {}, clock.line.knots()}.write(record);
    out.put_text(as_text(record.written()));
  }
}

void StreamClocks::read(ByteReader& in) {
  for (size_t count = in.get_count(); in.ok() && count != 0; --count) {
    ByteReader fields(as_bytes(in.get_text()));
    if (const ClockRecord record = ClockRecord::read(fields); !fields.ok() || !add(record)) in.fail();
  }
}

}  // namespace kymo::capture
