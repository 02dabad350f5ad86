// Tests the encoding of numbers, byte planes, blocks and chunks, and that damaged ones are refused.
#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <random>

#include "common/base/buffer.hpp"
#include "common/format/block_reader.hpp"
#include "common/format/block_writer.hpp"
#include "common/format/planes.hpp"

using namespace kymo;

TEST_SUITE_BEGIN("codec");

namespace {

struct WrittenEvent {
  Symbol symbol = 0;
  Nanos time = 0;
  int64_t number = 0;
  std::string text;

  bool operator==(const WrittenEvent&) const = default;
};

std::vector<uint8_t> encode(const std::vector<WrittenEvent>& events, Nanos start, uint32_t start_depth = 0) {
  const auto writer = std::make_unique<BlockWriter>();
  writer->reset(start);
  for (const WrittenEvent& event : events) writer->add(event.symbol, event.time, event.number, event.text);
  std::vector<uint8_t> scratch(BlockWriter::scratch_bound(0));
  std::vector<uint8_t> bytes(BlockWriter::chunk_bound(0));
  ByteWriter out(bytes);
  writer->finish({.thread = 3, .sequence = 9, .start_depth = start_depth}, {}, scratch, out);
  REQUIRE(out.ok());
  bytes.resize(out.size());
  return bytes;
}

std::vector<WrittenEvent> events_of(const Block& block) {
  std::vector<WrittenEvent> events;
  size_t payloads = 0;
  for (size_t index = 0; index < block.symbols.size(); ++index) {
    const Symbol symbol = block.palette[block.symbols[index]];
    const Payload payload = has_payload(symbol) ? block.payloads.at(payloads++) : Payload{};
    events.push_back({symbol, block.times[index], payload.number, std::string(payload.text)});
  }
  return events;
}

std::vector<WrittenEvent> random_events(std::mt19937_64& random, size_t count, Nanos time) {
  const uint64_t sites = uint64_t{1} << random() % 15;
  const uint64_t step_bits = random() % 44;
  std::vector<WrittenEvent> events;
  size_t depth = 0;
  size_t payload_bytes = 0;
  while (events.size() < count) {
    time += static_cast<Nanos>(random() % (uint64_t{1} << step_bits));
    const auto site = static_cast<uint32_t>(1 + random() % sites);
    const uint64_t choice = random() % (payload_bytes < BlockWriter::kPayloadTarget / 2 ? 10 : 8);
    if (choice < 4 && depth != 0) {
      --depth;
      events.push_back({make_symbol(EventKind::end), time});
    } else if (choice < 8) {
      ++depth;
      events.push_back({make_symbol(EventKind::begin, site), time});
    } else {
      const auto number = static_cast<int64_t>(random()) >> random() % 64;
      const std::string text(choice == 8 ? random() % 40 : 0, static_cast<char>(random()));
      events.push_back({choice == 8 ? make_symbol(EventKind::message) : make_symbol(EventKind::counter_integer, site),
                        time, number, text});
      payload_bytes += text.size() + 2 * kMaxVarintBytes;
    }
  }
  return events;
}

}  // namespace

TEST_CASE("integers and reals survive at their extremes") {
  for (const int64_t value : {int64_t{0}, int64_t{-1}, int64_t{63}, int64_t{64}, int64_t{-65}, INT64_MIN, INT64_MAX}) {
    Buffer out;
    out.put_int(value);
    out.put_uint(static_cast<uint64_t>(value));
    ByteReader in(out.written());
    CHECK(in.get_int() == value);
    CHECK(in.get_uint() == static_cast<uint64_t>(value));
    CHECK((in.ok() && in.done()));
  }
  for (const double value : {0.0, 0.1, -1e308, 5e-324, HUGE_VAL}) CHECK(unpack_real(pack_real(value)) == value);
}

TEST_CASE("a reader that runs out of bytes says so") {
  Buffer out;
  out.put_text("twelve bytes");
  for (size_t size = 0; size < out.size(); ++size) {
    ByteReader in(out.written().first(size));
    CHECK(in.get_text().empty());
    CHECK_FALSE(in.ok());
  }
}

TEST_CASE("random blocks come back as they went in") {
  for (uint64_t seed = 0; seed < 200; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Nanos start = static_cast<Nanos>(random() >> 4U) - (Nanos{1} << 59U);
    const size_t count = seed < 3 ? seed : seed < 20 ? kMaxBlockEvents : random() % 3000;
    const std::vector<WrittenEvent> events = random_events(random, count, start);
    const std::vector<uint8_t> bytes = encode(events, start);

    Chunk chunk;
    Block block;
    REQUIRE(parse_chunk(bytes, chunk) == ChunkCheck::ok);
    REQUIRE(block.decode(chunk.body));
    CHECK(block.header.thread == 3);
    CHECK(block.header.sequence == 9);
    CHECK(block.header.start == start);
    CHECK(events_of(block) == events);
  }
}

TEST_CASE("planes that are mostly one value come back, and take few bytes") {
  for (uint64_t seed = 0; seed < 60; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Nanos usual = static_cast<Nanos>(random() % 3'000'000);
    const Nanos other = static_cast<Nanos>(random() >> (20 + random() % 40));
    std::vector<WrittenEvent> events(kMaxBlockEvents - seed);
    Nanos time = 0;
    for (WrittenEvent& event : events)
      event = {make_symbol(EventKind::frame, random() % 4 == 0 ? 1 : 2), time += random() % 5 == 0 ? other : usual};
    const std::vector<uint8_t> bytes = encode(events, 0);
    Block block;
    REQUIRE(block.decode(Bytes(bytes).subspan(sizeof(ChunkHeader))));
    CHECK(events_of(block) == events);
    CHECK((block.header.flags & kBlockSparseSymbols) != 0);
    CHECK(bytes.size() < events.size() / 3);
  }
}

TEST_CASE("a sparse plane that is cut, or marks more than its events, is refused") {
  std::vector<uint8_t> plane(100, 7);
  plane[0] = plane[99] = 8;
  std::array<uint8_t, 200> room{};
  ByteWriter out(room);
  put_sparse_plane(out, plane, 7);
  const auto reads = [&](size_t bytes, size_t events) {
    ByteReader in(out.written().first(bytes));
    std::vector<uint8_t> back(events);
    get_sparse_plane(in, back);
    return in.ok() && std::equal(back.begin(), back.end(), plane.begin());
  };
  CHECK(reads(out.size(), 100));
  CHECK_FALSE(reads(out.size(), 99));
  for (size_t bytes = 0; bytes < out.size(); ++bytes) CHECK_FALSE(reads(bytes, 100));
}

TEST_CASE("vector instructions give the same bytes and times as the portable code") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    std::vector<uint8_t> plane(seed < 200 ? seed : random() % (kMaxBlockEvents + 1));
    const auto usual = static_cast<uint8_t>(random());
    const uint64_t share = random() % 11;
    for (uint8_t& byte : plane) byte = random() % 10 < share ? usual : static_cast<uint8_t>(random());
    std::vector<uint16_t> steps(plane.size());
    std::vector<Nanos> times(steps.size());
    Nanos time = -1000;
    for (size_t index = 0; index < steps.size(); ++index)
      times[index] = time += steps[index] = seed % 3 == 0 ? UINT16_MAX : static_cast<uint16_t>(random());

    std::vector<std::vector<uint8_t>> written;
    for (const Vectors vectors : {Vectors::none, best_vectors()}) {
      std::vector<uint8_t>& bytes = written.emplace_back(2 * plane.size() + 16);
      ByteWriter out(bytes);
      put_sparse_plane(out, plane, usual, vectors);
      REQUIRE(out.ok());
      bytes.resize(out.size());
      ByteReader in(written.front());
      std::vector<uint8_t> back(plane.size());
      get_sparse_plane(in, back, vectors);
      CHECK((in.ok() && in.done() && back == plane));
      std::vector<Nanos> sums(steps.size());
      CHECK(add_up(steps, -1000, sums.data(), vectors) == static_cast<uint64_t>(time + 1000));
      CHECK(sums == times);
    }
    CHECK(written.front() == written.back());
  }
}

TEST_CASE("names that come again and counters that change slowly take little room, and come back") {
  for (const uint64_t names : {uint64_t{60}, uint64_t{1500}}) {
    std::mt19937_64 random(names);
    std::vector<WrittenEvent> events;
    std::array<int64_t, 2> values{INT64_MAX - 1000, INT64_MIN};
    for (Nanos time = 0; time < 3000; ++time) {
      const uint64_t name = random() % names;
      events.push_back(
          {make_symbol(EventKind::begin_named, 1), time, 0, name == 0 ? "" : "name " + std::to_string(name * 7919)});
      const auto counter = static_cast<uint32_t>(time % 2);
      int64_t& value = values[counter];
      value = static_cast<int64_t>(static_cast<uint64_t>(value) + random() % 9);
      events.push_back({make_symbol(EventKind::counter_integer, 2 + counter), time, value});
    }
    const std::vector<uint8_t> bytes = encode(events, 0);
    Block block;
    REQUIRE(block.decode(Bytes(bytes).subspan(sizeof(ChunkHeader))));
    CHECK(events_of(block) == events);
    if (names == 60) CHECK(bytes.size() < events.size() * 5 / 4);
  }
}

TEST_CASE("a block may end only the zones that are open") {
  const std::vector<WrittenEvent> events{{make_symbol(EventKind::end), 5}, {make_symbol(EventKind::end), 6}};
  Block block;
  CHECK(block.decode(Bytes(encode(events, 0, 2)).subspan(sizeof(ChunkHeader))));
  CHECK_FALSE(block.decode(Bytes(encode(events, 0, 1)).subspan(sizeof(ChunkHeader))));
}

TEST_CASE("no changed bit and no cut gets past a chunk's checks") {
  std::mt19937_64 random(1);
  std::vector<uint8_t> bytes = encode(random_events(random, 50, 0), 0);
  Chunk chunk;
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    bytes[bit / 8] ^= static_cast<uint8_t>(1U << bit % 8);
    CHECK(parse_chunk(bytes, chunk) != ChunkCheck::ok);
    bytes[bit / 8] ^= static_cast<uint8_t>(1U << bit % 8);
    CHECK(parse_chunk(Bytes(bytes).first(bit / 8), chunk) == ChunkCheck::incomplete);
  }
}

TEST_CASE("a damaged block is refused, or still meets a block's invariants") {
  std::mt19937_64 random(2);
  size_t refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::vector<uint8_t> bytes = encode(random_events(random, 60, 0), 0);
    bytes[sizeof(ChunkHeader) + random() % (bytes.size() - sizeof(ChunkHeader))] = static_cast<uint8_t>(random());
    Block block;
    if (!block.decode(Bytes(bytes).subspan(sizeof(ChunkHeader)))) {
      ++refused;
      continue;
    }
    CHECK(std::is_sorted(block.times.begin(), block.times.end()));
    CHECK(events_of(block).size() == block.header.events);
  }
  CHECK(refused > 1000);
}
