// The fixture for tests of the timeline's layout and contents.
#pragma once

#include "client/viewer/timeline/timeline.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

constexpr int kWidth = 1000;

/// A timeline without GL, on a capture that the test builds.
struct TimelineFixture {
  explicit TimelineFixture(bool is_live = false, uint32_t threads = 1, Deriver* deriver = nullptr)
      : builder(threads), live(kDefaultCacheBytes, deriver), timeline(live.capture, nullptr, is_live) {
    timeline.resize(kWidth, 600, 1);
  }

  const Scene& refresh() {
    live.catch_up(builder.bytes());
    timeline.update();
    return timeline.scene();
  }

  /// The middle of a row of the track with that title.
  int y_of(const std::string& title, int depth = 0) {
    const Metrics metrics;
    for (const TrackHeader& header : timeline.scene().list.headers) {
      if (header.title == title) return header.top + header.padding + depth * metrics.row + metrics.row / 2;
    }
    throw std::runtime_error("no track is named " + title);
  }

  std::string labels() {
    std::string all;
    for (const Text& text : timeline.scene().list.texts) all += text.name ? text.text + ";" : "";
    return all;
  }

  StreamBuilder builder;
  LiveCapture live;
  Timeline timeline;
};

}  // namespace kymo::test
