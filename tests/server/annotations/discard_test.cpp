// Tests KYMO_DISCARD, in a stream and in the summary of what has left the history.
#include <doctest/doctest.h>

#include "client/derive/track_deriver.hpp"
#include "tests/server/annotations/annotated.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("discard");

namespace {

/// Checks what every scenario leaves, and returns the row of the pool that was discarded.
Numbers check_what_is_left(const Annotated& capture) {
  const std::map<std::string, Numbers> pools = capture.rows({"stats", "--memory"}, "/pools");
  CHECK(pools.size() == 2);
  CHECK(pools.at("heap").at("live_bytes") == 1000);
  CHECK(pools.at("arena").at("live_bytes") == 4);
  CHECK(pools.at("arena").at("live_blocks") == 1);
  CHECK(capture.json({"info"}, "/repairs") == "{}");
  return pools.at("arena");
}

}  // namespace

TEST_CASE("a discard frees the blocks from before its time, whichever thread's block comes first") {
  StreamBuilder builder(2);
  builder.event(0, EventKind::allocate, "arena", 10, 1, fields_of({100, 1}));
  builder.event(0, EventKind::extension, "arena", 50, static_cast<int64_t>(Extension::discard));
  builder.flush(0);
  builder.event(1, EventKind::allocate, "arena", 20, 2, fields_of({20, 1}));
  builder.event(1, EventKind::allocate, "arena", 60, 1, fields_of({4, 1}));
  builder.finish(100);
  TrackDeriver deriver;
  LiveCapture live(kDefaultCacheBytes, &deriver);
  live.catch_up(builder.bytes());
  const Annotated capture;
  live.save(capture.path);
  const Numbers arena = capture.rows({"stats", "--memory"}, "/pools").at("arena");
  CHECK(arena.at("live_bytes") == 4);
  CHECK(arena.at("peak_bytes") == 120);
  CHECK(info(capture.path).warnings == "");
}

TEST_CASE("a discard frees one pool's blocks of all threads, and their addresses can be used again") {
  const auto capture = Annotated::whole("discard");
  const Numbers arena = check_what_is_left(*capture);
  CHECK(arena.at("bytes") == 124);
  CHECK(arena.at("peak_bytes") == 120);
  CHECK(info(capture->path).warnings == "");
}

TEST_CASE("a summary has no block that was discarded, and a free of the null address discards nothing") {
  CHECK(check_what_is_left(*Annotated::joined_late("discard-in-summary")).at("bytes") == 4);
}

TEST_CASE("a discard in the history frees the blocks that the summary has") {
  CHECK(check_what_is_left(*Annotated::joined_late("discard-after-summary")).at("peak_bytes") == 120);
}
