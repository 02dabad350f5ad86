// Tests the stream parser, the channel to the ingest thread, and the parsing of addresses and tokens.
#include <doctest/doctest.h>

#include <random>

#include "client/record/channel.hpp"
#include "client/record/network/stream_parser.hpp"
#include "common/format/rendezvous.hpp"
#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

using namespace kymo;
using namespace kymo::test;

TEST_SUITE_BEGIN("ingest");

namespace {

/// Gives the parser the bytes in pieces of random sizes. Returns its error, if any.
std::string feed(StreamParser& parser, Bytes bytes, size_t largest_piece, std::vector<uint8_t>& all) {
  std::mt19937_64 random(largest_piece);
  while (!bytes.empty()) {
    const MutableBytes room = parser.room();
    const size_t size = std::min({1 + random() % largest_piece, room.size(), bytes.size()});
    std::copy_n(bytes.begin(), size, room.begin());
    bytes = bytes.subspan(size);
    std::vector<uint8_t> chunks;
    const Status status = parser.take(size, chunks);
    all.insert(all.end(), chunks.begin(), chunks.end());
    if (!status.ok()) return status.error().message;
  }
  return {};
}

}  // namespace

TEST_CASE("a stream gives the same chunks however it is split") {
  StreamBuilder builder(2);
  builder.finish(add_random_events(builder, 0, 60'000, 0));
  for (const size_t largest_piece : {1, 100, 1'000'000}) {
    StreamParser parser;
    std::vector<uint8_t> chunks;
    CHECK(feed(parser, builder.bytes(), largest_piece, chunks).empty());
    CHECK(parser.has_ended());
    CHECK(as_text(chunks) == as_text(builder.bytes().subspan(sizeof(Preamble))));
  }
}

TEST_CASE("a bad peer gets an error that names the cause, and its good chunks are kept") {
  StreamBuilder builder(1);
  const size_t good = builder.bytes().size();
  builder.finish(5);
  std::string bytes(as_text(builder.bytes()));
  StreamParser parser;
  std::string cause;
  size_t kept = 0;
  SUBCASE("another protocol") {
    bytes = "SSH-";
    cause = "does not speak Kymo";
  }
  SUBCASE("a newer format") {
    bytes[offsetof(Preamble, version)] = 99;
    cause = "format version 99";
  }
  SUBCASE("damage") {
    bytes[good + sizeof(ChunkHeader)] ^= 1;
    cause = "damaged";
    kept = good - sizeof(Preamble);
  }
  SUBCASE("a chunk past the limit") {
    bytes[good + offsetof(ChunkHeader, size) + 3] = 2;
    cause = "over 16 MiB";
    kept = good - sizeof(Preamble);
  }
  SUBCASE("a refusal") {
    Buffer refusal;
    put_chunk(refusal, ChunkKind::refusal, [](Buffer& body) { body.put_text("wrong token"); });
    bytes.insert(sizeof(Preamble), as_text(refusal.written()));
    cause = "wrong token";
  }
  std::vector<uint8_t> chunks;
  CHECK(contains(feed(parser, as_bytes(bytes), 1000, chunks), cause));
  CHECK(chunks.size() == kept);
}

TEST_CASE("a full channel refuses, and calls back once there is room") {
  Channel channel;
  int calls = 0;
  channel.on_room = [&] { ++calls; };
  IngestMessage delivery;
  uint64_t pushed = 0;
  for (; delivery.connection = pushed, channel.try_push(delivery); ++pushed) REQUIRE(pushed < 10'000);
  CHECK(calls == 0);
  for (uint64_t popped = 0; popped < pushed; ++popped) {
    REQUIRE(channel.pop(delivery, 0));
    CHECK(delivery.connection == popped);
  }
  CHECK(calls == 1);
  CHECK_FALSE(channel.pop(delivery, 0));
}

TEST_CASE("addresses and tokens") {
  HostAndPort address;
  REQUIRE(parse_host_and_port("[::1]:80", address));
  CHECK(std::string(address.host.data()) == "::1");
  CHECK(address.port == 80);
  for (const char* bad : {"", "host", "host:", "host:65536", "host:-1", "host:8o"})
    CHECK_FALSE(parse_host_and_port(bad, address));

  CHECK(tokens_match("abc", "abc"));
  for (const char* wrong : {"", "ab", "abd", "abcabc"}) CHECK_FALSE(tokens_match(wrong, "abc"));
  CHECK_FALSE(tokens_match("", ""));
}
