// Tests the builder behind all importers: sorting on disk, pairing begins with ends, its limits, and cancellation.
#include "client/formats/builder/builder.hpp"

#include <doctest/doctest.h>

#include <random>

#include "client/analysis/zones/statistics.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

namespace {

std::map<std::string, NameRow> rows_of(Capture& capture, Range range) {
  Reader reader(capture);
  Scope scope = Scope::everything(*capture.snapshot());
  scope.range = range;
  std::map<std::string, NameRow> rows;
  for (NameRow row : statistics(reader, *capture.snapshot(), scope)) {
    const NameId name = std::exchange(row.name, 0);
    rows[capture.dictionary.text(name)] = row;
  }
  return rows;
}

}  // namespace

TEST_CASE("shuffled zones that are sorted on disk give the statistics of their recording") {
  for (uint64_t seed = 0; seed < 6; ++seed) {
    CAPTURE(seed);
    StreamBuilder truth(3);
    Nanos end = add_random_events(truth, seed, seed == 0 ? 150'000 : 6'000, 1000);
    for (uint32_t thread = 0; thread < 3; ++thread) {
      while (truth.depth(thread) != 0) truth.end(thread, ++end);
    }
    truth.finish(end);
    LiveCapture recorded;
    recorded.catch_up(truth.bytes());

    // Zones with the same times nest in the order that they are given in, so those stay together.
    std::map<std::tuple<uint32_t, Nanos, Nanos>, std::vector<const TrueZone*>> alike;
    for (uint32_t thread = 0; thread < 3; ++thread) {
      for (const TrueZone& zone : truth.zones[thread]) alike[{thread, zone.begin, zone.end}].push_back(&zone);
    }
    std::vector<std::pair<uint32_t, std::vector<const TrueZone*>>> order;
    order.reserve(alike.size());
    for (const auto& [key, zones] : alike) order.emplace_back(std::get<0>(key), zones);
    std::mt19937_64 random(seed);
    std::shuffle(order.begin(), order.end(), random);

    Builder builder("random", 16 << 10U);
    for (const auto& [number, zones] : order) {
      const Builder::Thread thread = builder.thread("1", std::to_string(number));
      for (const TrueZone* zone : zones)
        builder.zone(thread, builder.name(zone->name), zone->begin, zone->end, "some: text");
    }
    Result<std::shared_ptr<Capture>> imported = builder.finish(std::move(*File::create_spool()));
    REQUIRE(imported.ok());
    CHECK((*imported)->snapshot()->remarks.empty());
    const Nanos middle = 1000 + static_cast<Nanos>(random() % static_cast<uint64_t>(end - 1000));
    for (const Range range : {Range{}, Range{middle / 2, middle}})
      CHECK((rows_of(**imported, range) == rows_of(recorded.capture, range)));
  }
}

TEST_CASE("a begin gets its end, though that comes megabytes later") {
  Builder builder("long", 64 << 10U);
  const Builder::Thread thread = builder.thread("1", "1");
  constexpr Nanos kCount = 100'000;
  builder.end(thread, Builder::Name::none, 3 * kCount, "late: yes");
  for (Nanos number = kCount - 1; number >= 0; --number) {
    builder.begin(thread, builder.name("inner"), 3 * number + 1);
    builder.end(thread, Builder::Name::none, 3 * number + 2);
  }
  builder.begin(thread, builder.name("outer"), 0);
  const auto rows = rows_of(**builder.finish(std::move(*File::create_spool())), {});
  CHECK(rows.at("outer").finished == 1);
  CHECK(rows.at("outer").self == 2 * kCount);
  CHECK(rows.at("inner").finished == kCount);
}

TEST_CASE("the builder refuses past its limit on threads, and stops when it is cancelled") {
  Builder crowded("crowded");
  for (size_t number = 0; number <= Builder::kMostThreads; ++number)
    crowded.instant(crowded.thread("1", std::to_string(number)), 0, "x");
  CHECK(contains(crowded.status().error().message, "200,000 threads"));

  Builder builder("cancelled");
  for (Nanos time = 0; time < 50'000; ++time) builder.instant(builder.thread("1", "1"), time, "x");
  CHECK(builder.finish(std::move(*File::create_spool()), [](double) { return false; }).error().message == "cancelled");
}
