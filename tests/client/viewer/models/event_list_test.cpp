// The Events panel's model: paging, following the caret, searching, and live captures.
#include "client/viewer/models/tables/event_list.hpp"

#include <doctest/doctest.h>

#include "tests/support/child.hpp"
#include "tests/support/timeline_fixture.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("models");

namespace {

/// An event list of 5,000 messages. Message N is at N microseconds, and ten rows are in view.
struct EventListFixture : TimelineFixture {
  explicit EventListFixture(bool is_live = false) : TimelineFixture(is_live) {
    add(5000);
    list.set_height(10);
  }

  void add(int count) {
    for (; count != 0; --count, ++next) builder.message(0, "message " + std::to_string(next), next * kMicrosecond);
    builder.progress(next * kMicrosecond);
    refresh();
  }

  std::string top() {
    wait_until("the rows", [&] { return !list.update(timeline) && list.is_settled(); });
    return list.rows().empty() ? "" : list.rows()[0].name;
  }

  int next = 0;
  EventList list{std::shared_ptr<Capture>(&live.capture, [](Capture*) {}), [] {}};
};

}  // namespace

TEST_CASE_FIXTURE(EventListFixture, "the list scrolls through many pages without losing its place") {
  CHECK(top() == "message 0");
  for (int step = 1; step <= 40; ++step) {
    list.scroll(50);
    REQUIRE(top() == "message " + std::to_string(50 * step));
  }
  list.drag_to(1);
  CHECK(top() == "message 4990");
  list.drag_to(0.5);
  CHECK(top() == "message 2500");
  CHECK(list.position().value() == doctest::Approx(0.5));
}

TEST_CASE_FIXTURE(EventListFixture, "the list follows the caret, and the caret follows a chosen row") {
  top();
  timeline.set_caret(3000 * kMicrosecond);
  CHECK(top() == "message 2997");
  list.choose(list.rows()[8], timeline, Reveal::pan);
  CHECK(timeline.caret() == 3005 * kMicrosecond);
  CHECK(refresh().selected.value().description.notes.at(0) == "message 3005");
  CHECK(top() == "message 2997");
}

TEST_CASE_FIXTURE(EventListFixture, "messages are searched, and a wrong expression changes nothing") {
  const auto search = [&](const char* text) {
    list.search_text = text;
    list.apply_search();
    return top();
  };
  CHECK(search("E 4321") == "message 4321");
  CHECK(list.rows().size() == 1);
  list.uses_expression = true;
  CHECK(search("77$") == "message 77");
  CHECK(search("77(") == "message 77");
  CHECK_FALSE(list.search_error.empty());
  CHECK(search("nowhere") == "");
}

TEST_CASE("a live list shows the newest events until it is scrolled") {
  EventListFixture it(true);
  CHECK(it.top() == "message 4990");
  it.add(1000);
  CHECK(it.top() == "message 5990");
  it.list.scroll(-5);
  it.add(1000);
  CHECK(it.top() == "message 5985");
  it.list.scroll(100);
  CHECK(it.top() == "message 6085");
}
