// A suspend of the machine, or a change in its cycle counter, and the bookmark that tells of it in a stream.
#pragma once

#include <array>
#include <optional>

#include "common/base/time.hpp"
#include "common/format/chunk.hpp"

namespace kymo {

/// A smaller step in `time_suspended()` is noise.
constexpr Nanos kShortestSuspend = kMillisecond;

struct ClockChange {
  enum class Kind : uint32_t { suspend, counter_jump, counter_rate };
  using Title = std::array<char, 64>;

  Kind kind = Kind::suspend;
  // It happened between these two times.
  Nanos earliest = 0;
  Nanos latest = 0;
  Nanos suspended = 0;

  [[nodiscard]] Title title() const;

  void put_bookmark(auto& out) const {
    put_chunk(out, ChunkKind::bookmark, [&](auto& body) {
      body.put_int(latest);
      body.put_text(title().data());
      body.put_int(earliest);
    });
  }
};

/// Notices suspends, for an observer that does not read the cycle counter.
class SuspendDetector {
 public:
  /// The suspend since the last call, if there was one.
  std::optional<ClockChange> check();

 private:
  Nanos checked_at_ = now();
  Nanos suspended_ = time_suspended();
};

}  // namespace kymo
