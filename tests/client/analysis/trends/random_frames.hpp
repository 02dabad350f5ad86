// A random capture with frames, and the slow and obvious way to its plots' points.
#pragma once

#include "client/analysis/trends/plot_source.hpp"
#include "tests/support/twin.hpp"

namespace kymo::test {

/// A point's time and value.
using TimedValues = std::vector<std::pair<Nanos, int64_t>>;

struct RandomFrames {
  static constexpr uint32_t kThreads = 3;

  RandomFrames(uint64_t seed, size_t events) {
    builder.finish(add_random_events(builder, seed, events, 1000));
    live.catch_up(builder.bytes());
    snapshot = live.capture.snapshot();
  }

  [[nodiscard]] NameId id(const std::string& name) const { return live.capture.dictionary.find_name(name).value(); }

  [[nodiscard]] Scope scope_of(const TrueScope& wanted) const {
    Scope scope{wanted.range};
    for (const uint32_t thread : wanted.threads) {
      for (const TrackIndex track_index : snapshot->tracks.indices()) {
        if (snapshot->tracks[track_index]->name == "thread " + std::to_string(thread))
          scope.tracks.push_back(track_index);
      }
    }
    if (wanted.function) scope.function = id(*wanted.function);
    return scope;
  }

  [[nodiscard]] TimedValues true_calls(const TrueScope& scope, const std::string& name) const {
    TimedValues calls;
    for (const uint32_t thread : scope.threads) {
      const std::vector<TrueZone>& zones = builder.zones[thread];
      for (size_t index = 0; index < zones.size(); ++index) {
        const TrueZone& zone = zones[index];
        if (zone.name != name || !scope.range.overlaps(zone.begin, zone.end)) continue;
        auto above = static_cast<int>(index);
        while (scope.function && above >= 0 && zones[above].name != *scope.function) above = zones[above].parent;
        if (above >= 0)
          calls.emplace_back(std::max(zone.begin, scope.range.from), zone.unfinished ? -1 : zone.end - zone.begin);
      }
    }
    std::sort(calls.begin(), calls.end());
    return calls;
  }

  [[nodiscard]] std::vector<TimeSlice> true_frames(Range range) const {
    std::vector<TimeSlice> frames;
    for (size_t number = 1; number < builder.frames.size(); ++number) {
      const Range span{builder.frames[number - 1], builder.frames[number]};
      if (span.from < range.to && span.to > range.from) frames.push_back({span, number});
    }
    return frames;
  }

  [[nodiscard]] TimedValues true_sums(TrueScope scope, const std::string& name) const {
    TimedValues sums;
    const Range whole = scope.range;
    for (const TimeSlice& frame : true_frames(whole)) {
      scope.range = frame.span;
      sums.emplace_back(std::max(frame.span.from, whole.from),
                        Twin(builder, scope).flat(false)[{"", name}].inclusive[0]);
    }
    return sums;
  }

  StreamBuilder builder{kThreads};
  LiveCapture live;
  Reader reader{live.capture};
  std::shared_ptr<const Snapshot> snapshot;
};

}  // namespace kymo::test
