#include <doctest/doctest.h>

#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("timeline");

namespace {

/// Thread N is busy from N000 to N500, and thread 0 again at the very end.
struct Tracks : TimelineFixture {
  Tracks() : TimelineFixture(false, 3) {
    builder.message(0, "hello", 0);
    builder.counter(0, "Load", 1, 0);
    for (uint32_t thread = 0; thread < 3; ++thread) {
      for (const char* name : {"outer", "inner"}) builder.begin(thread, name, thread * 1000);
      for (int depth = 0; depth < 2; ++depth) builder.end(thread, thread * 1000 + 500);
    }
    builder.begin(0, "late", 2900);
    builder.finish(3000);
    refresh();
  }
  std::string titles() {
    std::string all;
    for (const TrackHeader& header : refresh().list.headers) all += header.title + ";";
    return all;
  }
  TrackHeader header(size_t place) { return refresh().list.headers.at(place); }
};

}  // namespace

TEST_CASE_FIXTURE(Tracks, "the filter minds case unless told not to, and a process's name passes all its tracks") {
  const auto with = [&](const char* pattern) {
    timeline.edit_tracks().filter = *TrackFilter::compile(pattern);
    return titles();
  };
  CHECK(with("[02]$") == "thread 0;thread 2;");
  CHECK(with("load") == "");
  CHECK(timeline.scene().left_out == 5);
  CHECK(with("(?i)load") == "Load;");
  CHECK(with("^built") == "messages;thread 0;thread 1;thread 2;Load;");
  CHECK_FALSE(TrackFilter::compile("(").ok());
}

TEST_CASE_FIXTURE(Tracks, "idle tracks are hidden as the view moves") {
  timeline.edit_tracks().hides_idle = true;
  timeline.show({0, 1100}, 0);
  CHECK(titles() == "messages;thread 0;thread 1;Load;");
  timeline.show({1400, 2100}, 0);
  CHECK(titles() == "thread 1;thread 2;");
  timeline.show({2600, 2950}, 0);
  CHECK(titles() == "thread 0;");
}

TEST_CASE_FIXTURE(Tracks, "tracks are moved, hidden, switched off, enlarged and collapsed") {
  const TrackId load = header(4).id;
  const int chart = header(4).height;
  const int thread = header(1).height;
  timeline.edit_tracks().moves = {{load, header(0).id, false}, {header(1).id, header(3).id, true}};
  CHECK(titles() == "Load;messages;thread 1;thread 2;thread 0;");

  timeline.edit_tracks().enlarged = {load};
  timeline.edit_tracks().collapses_threads = true;
  timeline.edit_tracks().toggled = {{TrackKind::thread, 2}};
  CHECK(header(0).height > 2 * chart);
  CHECK(header(2).height == thread - Metrics().row);
  CHECK(header(3).height == thread);

  timeline.edit_tracks().hidden = {{TrackKind::thread, 1}};
  timeline.edit_tracks().shows_auxiliary = false;
  CHECK(titles() == "Load;thread 2;thread 0;");
  timeline.edit_tracks().shows_code = false;
  CHECK(titles() == "Load;");
}
