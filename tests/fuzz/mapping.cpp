// Fuzzes the launcher's recovery of a dead program's arena. An input is a list of bytes to change in a valid arena.
#include <stdexcept>

#include "client/record/recovery/arena_reader.hpp"
#include "server/record/recording.hpp"
#include "tests/fuzz/target.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::fuzz {
namespace {

using namespace server;

/// A thread in the middle of its zones, with a block in the history and two pages after that.
struct Subject {
  Subject() {
    recording.set_paused_for(PauseReason::stopped, false);
    recording.encoder.open(lane, false);
    const uint32_t site = recording.sites.add({.name = "zone"});
    for (int round = 0; round < 120; ++round) {
      if (round == 20) recording.encoder.help(lane);
      if (recording.lanes.room(lane) < 100) recording.lanes.turn_page(lane);
      put(site | KYMO_BEGIN_KIND_ | KYMO_SCOPED_);
      put(site | make_symbol(EventKind::begin_named), as_bytes({"\4\0\0\0name", 8}));
      put(site | make_symbol(EventKind::counter_integer), bytes_of(int64_t{round}));
      put(KYMO_END_KIND_);
      if (round % 30 == 0) put_causes(site);
      if (round % 8 != 0) put(site | KYMO_END_KIND_ | KYMO_SCOPED_);
    }
    for (const void* address :
         std::initializer_list<const void*>{&arena, &lane, &arena.lane_count, &arena.sites, &arena.own_pages,
                                            &arena.own_pages[0][3840], &arena.pool, arena.history_bytes()})
      regions.push_back(arena.base() + arena.offset_of(address));
  }

  /// Five events: the thread enters a task, takes a lock, sets a state, allocates and leaves the task.
  void put_causes(uint32_t site) {
    const auto put_with = [&](EventKind kind, std::string_view text) {
      const Symbol symbol = site | make_symbol(kind);
      Buffer rest;
      if ((symbol & kHasNumber) != 0) rest.put_bytes(bytes_of(int64_t{1}));
      if ((symbol & kHasText) != 0) rest.put_bytes(bytes_of(static_cast<uint32_t>(text.size())));
      rest.put_bytes(as_bytes(text));
      if (recording.lanes.room(lane) < 200) recording.lanes.turn_page(lane);
      put(symbol, rest.written());
    };
    put_with(EventKind::task, {"\0\1\0\0", 4});
    put_with(EventKind::acquire, {});
    put_with(EventKind::state, "busy");
    put_with(EventKind::allocate, {"\10\1\0\0", 4});
    put_with(EventKind::task, {"\1\0\0\0", 4});
  }

  void put(Symbol symbol, Bytes rest = {}) {
    ByteWriter out({lane.hot.cursor, recording.lanes.room(lane)});
    out.put_bytes(bytes_of(symbol));
    out.put_bytes(bytes_of(recording.clock.read()));
    out.put_bytes(rest);
    lane.hot.cursor += out.size();
  }

  Settings settings;
  int descriptor = -1;
  Arena& arena = *Arena::create(size_t{1} << 20U, &descriptor);
  File file{descriptor, {}};
  Recording& recording = *create<Recording>(arena, settings, Bytes());
  Lane& lane = *recording.lanes.claim(false);
  std::vector<uint8_t*> regions;  // each is 256 bytes long
};

}  // namespace

void take(Bytes input) {
  static const Subject subject;
  std::vector<std::pair<uint8_t*, uint8_t>> before;
  for (; input.size() >= 3 && before.size() < 64; input = input.subspan(3)) {
    uint8_t* address = subject.regions[input[0] % subject.regions.size()] + input[1];
    before.emplace_back(address, std::exchange(*address, input[2]));
  }
  ArenaReader arena_reader(subject.file.duplicate(), 0, 0);
  uint64_t events = 0;
  for (bool has_more = true; has_more;) {
    Buffer out;
    has_more = arena_reader.next(out);
    Chunk chunk;
    for (Bytes rest = out.written(); !rest.empty(); rest = rest.subspan(chunk.size())) {
      if (parse_chunk(rest, chunk) != ChunkCheck::ok) throw std::logic_error("the launcher made a damaged chunk");
      ByteReader in(chunk.body);
      if (chunk.header.kind == ChunkKind::block) events += BlockHeader::read(in).program_events;
    }
  }
  if (before.empty() && (!arena_reader.is_whole() || events != 605))
    throw std::logic_error("a sound mapping was not read whole");
  for (; !before.empty(); before.pop_back()) *before.back().first = before.back().second;
}

std::vector<Input> seeds() {
  std::vector<Input> all{{0}};
  for (uint8_t region = 0; region < 8; ++region) all.push_back({region, 0, 0xff, region, 68, 0x7f});
  return all;
}

}  // namespace kymo::fuzz
