// Tests the map from counter ticks to time, on a simulated machine whose true times are known.
#include "server/record/clock/tick_map.hpp"

#include <doctest/doctest.h>

#include <memory>
#include <random>
#include <string>
#include <vector>

using namespace kymo;
using namespace kymo::server;

TEST_SUITE_BEGIN("tick_map");

namespace {

constexpr Nanos kMinute = 60 * kSecond;
constexpr Nanos kReadingError = 60;

/// A counter, a clock and some threads. Events wait until `encode`, as they do in their lanes.
class FakeMachine {
 public:
  FakeMachine() { map_.start(reading()); }

  void pass(Nanos length) {
    time_ += length;
    ticks_ += static_cast<long double>(length) * ticks_per_nanosecond;
  }
  void move_counter(Nanos length) { ticks_ += static_cast<long double>(length) * ticks_per_nanosecond; }
  void reset_counter() { ticks_ = 1e6; }
  void note_suspend(Nanos length) { suspended_ += length; }
  /// The counter keeps running during the suspend.
  void suspend(Nanos length) {
    note_suspend(length);
    move_counter(length);
  }

  void record(size_t lane = 0) { lanes_[lane].waiting.push_back({ticks(), time_}); }
  void work(Nanos length, Nanos interval = 10 * kMillisecond) {
    for (Nanos done = 0; done < length; done += interval) {
      pass(interval);
      record();
    }
  }

  /// What Clock::update does.
  void read_clocks(bool has_just_resumed = false) {
    pass(kMicrosecond);
    const ClockReading first = reading();
    if (map_.extend(first)) return;
    pass(500 * kMicrosecond);
    Discontinuity discontinuity = map_.discontinuity(first, TickRate::between(first, reading()));
    discontinuity.is_recent = has_just_resumed;
    map_.restart(discontinuity, GapMapping(discontinuity, [&](VisitTicks visit) {
                   for (const Lane& lane : lanes_) {
                     for (size_t index = 0; index < lane.waiting.size(); ++index)
                       visit(lane.waiting[index != 0 ? index - 1 : 0].ticks, lane.waiting[index].ticks);
                   }
                 }));
  }

  void encode() {
    read_clocks();
    for (Lane& lane : lanes_) {
      for (const Event& event : std::exchange(lane.waiting, {})) {
        const std::optional<ClockSegment> segment = map_.find(event.ticks, std::max(lane.mapped, encoded_until_));
        REQUIRE(segment.has_value());
        lane.mapped = segment.value_or(ClockSegment()).time_of(event.ticks);
        const Nanos error = lane.mapped - event.time;
        worst_time = std::max(worst_time, std::abs(error));
        worst_length = std::max(worst_length, std::abs(error - std::exchange(lane.error, error)));
      }
    }
    encoded_until_ = time_;
    CHECK(map_.is_sound());
  }

  /// Works and encodes in rounds, as a server with a client does.
  void work_in_rounds(Nanos length) {
    for (Nanos done = 0; done < length; done += 25 * kMillisecond) {
      work(25 * kMillisecond, 5 * kMillisecond);
      encode();
    }
  }

  [[nodiscard]] std::vector<ClockChange> changes() const {
    std::vector<ClockChange> all;
    uint64_t next = 0;
    while (const std::optional<ClockChange> change = map_.change(next)) all.push_back(*change);
    return all;
  }
  [[nodiscard]] std::string titles() const {
    std::string all;
    for (const ClockChange& change : changes()) all += std::string(change.title().data()) + ";";
    return all;
  }
  [[nodiscard]] Nanos time() const { return time_; }
  [[nodiscard]] Ticks ticks() const { return Ticks{static_cast<uint64_t>(ticks_)}; }
  [[nodiscard]] const TickMap& map() const { return map_; }

  long double ticks_per_nanosecond = 2.9;
  Nanos worst_time = 0;    // the greatest error in an event's time so far
  Nanos worst_length = 0;  // the same for the time between two events of one lane

 private:
  struct Event {
    Ticks ticks;
    Nanos time;
  };
  struct Lane {
    std::vector<Event> waiting;
    Nanos mapped = 0;
    Nanos error = 0;
  };

  ClockReading reading() {
    return {ticks(), time_ + std::uniform_int_distribution<Nanos>(-kReadingError, kReadingError)(random_),
            kReadingError, suspended_};
  }

  Nanos time_ = 1000 * kSecond;
  long double ticks_ = 2.9 * 5 * kMinute;  // the counter was last reset five minutes ago
  Nanos suspended_ = 0;
  Nanos encoded_until_ = 0;
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::array<Lane, 2> lanes_;
  std::unique_ptr<ClockState> state_ = std::make_unique<ClockState>();
  TickMap map_{*state_};
};

struct CounterChange {
  const char* name;
  void (*make)(FakeMachine&);
  const char* titles;
};

constexpr CounterChange kChanges[] = {
    {"a suspend", [](FakeMachine& machine) { machine.suspend(20 * kSecond); }, "Suspended for 20.0 s;"},
    {"a short suspend", [](FakeMachine& machine) { machine.suspend(30 * kMillisecond); }, "Suspended for 30 ms;"},
    {"a weekend", [](FakeMachine& machine) { machine.suspend(3600 * kMinute); }, "Suspended for 60 h 0 min;"},
    {"a suspend that stops the counter", [](FakeMachine& machine) { machine.note_suspend(kMinute); },
     "Suspended for 1 min 0 s;"},
    {"a suspend that resets the counter",
     [](FakeMachine& machine) {
       machine.note_suspend(5 * kSecond);
       machine.reset_counter();
     },
     "Suspended for 5.0 s;"},
    {"a jump ahead", [](FakeMachine& machine) { machine.move_counter(kSecond); }, "The cycle counter jumped;"},
    {"a small step back", [](FakeMachine& machine) { machine.move_counter(-kSecond / 2); },
     "The cycle counter jumped;"},
    {"a higher rate", [](FakeMachine& machine) { machine.ticks_per_nanosecond = 3.5; },
     "The cycle counter changed its rate;"},
    {"a lower rate", [](FakeMachine& machine) { machine.ticks_per_nanosecond = 2.85; },
     "The cycle counter changed its rate;"},
    {"a migration with a reset",
     [](FakeMachine& machine) {
       machine.reset_counter();
       machine.ticks_per_nanosecond = 2;
     },
     "The cycle counter changed its rate;"},
    {"a migration with a jump",
     [](FakeMachine& machine) {
       machine.move_counter(1000 * kMinute);
       machine.ticks_per_nanosecond = 2;
     },
     "The cycle counter changed its rate;"},
};

}  // namespace

TEST_CASE("a steady counter is mapped closely from the start, with no mark") {
  FakeMachine machine;
  for (Nanos pause = 10 * kMicrosecond; pause < 1000 * kMinute; pause *= 3) {
    machine.work(pause, pause / 4);
    machine.encode();
    machine.work_in_rounds(100 * kMillisecond);
  }
  CHECK(machine.worst_time < 5 * kMicrosecond);
  CHECK(machine.titles().empty());
}

TEST_CASE("a clock that is slewed against the counter is followed, with no mark") {
  FakeMachine machine;
  machine.work_in_rounds(10 * kSecond);
  machine.ticks_per_nanosecond *= 1.0005;
  machine.work_in_rounds(10 * kSecond);
  machine.worst_time = 0;
  machine.work_in_rounds(10 * kSecond);
  CHECK(machine.worst_time < 50 * kMicrosecond);
  CHECK(machine.worst_length < 100 * kMicrosecond);
  CHECK(machine.titles().empty());
}

TEST_CASE("what has been mapped never changes") {
  FakeMachine machine;
  machine.work_in_rounds(kSecond);
  const Ticks ticks = ticks_after(machine.ticks(), -12345);
  const auto mapped = [&] { return machine.map().find(ticks, 0).value_or(ClockSegment()).time_of(ticks); };
  const Nanos first = mapped();
  CHECK(std::abs(first - machine.time()) < 10 * kMicrosecond);
  machine.suspend(kSecond);
  machine.work_in_rounds(3 * kSecond);
  CHECK(mapped() == first);
}

TEST_CASE("times and lengths stay right through each change") {
  for (const CounterChange& change : kChanges) {
    for (const bool is_idle : {false, true}) {
      CAPTURE(std::string(change.name));
      CAPTURE(is_idle);
      FakeMachine machine;
      machine.work_in_rounds(2 * kSecond);
      machine.record(1);
      machine.work(is_idle ? 3 * kSecond : 10 * kMillisecond);
      machine.pass(3 * kMillisecond);
      const Nanos moment = machine.time();
      change.make(machine);
      machine.work(is_idle ? 3 * kSecond : 10 * kMillisecond);
      machine.record(1);
      machine.encode();
      // A new rate has been measured for only half a millisecond, and an idle server goes back seconds by it.
      const bool is_rough = is_idle && machine.ticks_per_nanosecond != 2.9;
      const Nanos limit = !is_rough ? 10 * kMicrosecond : kMillisecond;
      machine.work_in_rounds(3 * kSecond);
      CHECK(machine.worst_time < limit);
      CHECK(machine.worst_length < limit);
      REQUIRE(machine.titles() == change.titles);
      CHECK(machine.changes()[0].earliest <= moment + 50 * limit);
      CHECK(machine.changes()[0].latest >= moment - 50 * limit);
    }
  }
}

TEST_CASE("a change is survived before the rate was ever measured") {
  for (const CounterChange& change : std::span(kChanges).first(7)) {
    CAPTURE(std::string(change.name));
    FakeMachine machine;
    machine.work(kSecond);
    change.make(machine);
    machine.work(kSecond);
    machine.encode();
    CHECK(machine.worst_time < kMillisecond);
    CHECK(machine.titles() == change.titles);
  }
}

TEST_CASE("a suspend is told from the program's own pauses") {
  FakeMachine machine;
  machine.work_in_rounds(kSecond);
  machine.work(kSecond);
  SUBCASE("by being only just wide enough") {
    machine.work(kMinute, kMinute);
    machine.suspend(2 * kSecond);
    machine.work(kSecond);
    machine.work(kMinute, kMinute);
  }
  SUBCASE("by a busy thread, for a quiet one") {
    for (int round = 0; round < 10; ++round) {
      machine.record(1);
      machine.work(3 * kSecond);
      if (round == 6) machine.suspend(2 * kSecond);
    }
  }
  SUBCASE("by the kernel's announcement") {
    machine.work(2100 * kMillisecond, 2100 * kMillisecond);
    machine.pass(kMinute);
    machine.suspend(2 * kSecond);
    machine.work(30 * kMillisecond);
    machine.read_clocks(true);
  }
  machine.encode();
  CHECK(machine.worst_time < 20 * kMicrosecond);
  CHECK(machine.titles() == "Suspended for 2.0 s;");
}

TEST_CASE("several suspends between two readings are each found") {
  FakeMachine machine;
  machine.work_in_rounds(kSecond);
  for (const Nanos length : {5 * kSecond, 10 * kMinute, 40 * kSecond}) {
    machine.work(10 * kSecond);
    machine.suspend(length);
  }
  machine.work(10 * kSecond);
  machine.encode();
  CHECK(machine.worst_time < 20 * kMicrosecond);
  CHECK(machine.titles() == "Suspended for 5.0 s;Suspended for 10 min 0 s;Suspended for 40.0 s;");
}

TEST_CASE("ticks that come again after a reset get their later time") {
  FakeMachine machine;
  machine.record(1);
  machine.work_in_rounds(20 * kSecond);
  machine.note_suspend(kMinute);
  machine.reset_counter();
  machine.encode();
  machine.pass(5 * kMinute + 10 * kSecond);
  machine.record(1);
  machine.encode();
  CHECK(machine.worst_time < 20 * kMicrosecond);
}

TEST_CASE("an event that has waited for longer than the map keeps its pieces is still mapped") {
  FakeMachine machine;
  machine.work_in_rounds(kSecond);
  machine.pass(kSecond);
  machine.record(1);
  for (uint32_t round = 0; round < 3 * ClockState::kPieces; ++round) {
    machine.pass(1100 * kMillisecond);
    machine.read_clocks();
  }
  machine.encode();
  CHECK(machine.worst_time < 5 * kMicrosecond);
}

TEST_CASE("ticks that no piece has keep their distances") {
  FakeMachine machine;
  machine.work_in_rounds(kSecond);
  const Ticks lost{1000};
  const Nanos previous = machine.time() - kSecond / 2;
  REQUIRE(!machine.map().find(lost, previous));
  const ClockSegment segment = machine.map().guess(lost, previous);
  const Ticks later = ticks_after(lost, 29'000'000);
  REQUIRE(segment.contains(later));
  CHECK(segment.time_of(lost) == previous);
  CHECK(std::abs(segment.time_of(later) - previous - 10 * kMillisecond) < kMicrosecond);
}
