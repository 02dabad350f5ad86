// Fuzzes a connection's bytes, through the parser, the indexer and the track deriver, to the queries of a live view.
#include "client/derive/track_deriver.hpp"
#include "client/record/network/stream_parser.hpp"
#include "tests/fuzz/all_queries.hpp"
#include "tests/fuzz/feed.hpp"
#include "tests/fuzz/seeds.hpp"

namespace kymo::fuzz {

void take(Bytes input) {
  Capture capture(file_with({}), Store::Access::append);
  TrackDeriver deriver;
  Indexer indexer(capture.store, capture.dictionary, {}, &deriver);
  Feed feed(indexer, input);
  StreamParser parser;
  // The input's length decides how it is split, and whether it is queried while it is live.
  const size_t piece = 1 + input.size() % 700;
  const bool stays_live = input.size() % 2 == 0;
  Input chunks;
  for (bool is_valid = true; is_valid && !input.empty() && !parser.has_ended();) {
    const MutableBytes room = parser.room();
    const size_t size = std::min({piece, room.size(), input.size()});
    std::copy_n(input.begin(), size, room.begin());
    input = input.subspan(size);
    is_valid = parser.take(size, chunks).ok();
    Chunk chunk;
    for (MutableBytes rest = chunks; frame_chunk(rest, chunk) == ChunkCheck::ok; rest = rest.subspan(chunk.size())) {
      if (!stays_live || chunk.header.kind != ChunkKind::end) feed.add(rest.first(chunk.size()));
    }
  }
  feed.finish();
  if (!stays_live && !indexer.streams().empty()) indexer.end_stream(0, Ending::dropped);
  capture.publish(indexer.snapshot());
  run_all_queries(capture);
  if (capture.has_unreadable_parts) throw std::logic_error("the indexer wrote what cannot be read");

  indexer.write_manifest();
  const std::optional<Footer> footer = find_last_footer(capture.store);
  if (Dictionary dictionary; !footer || !Manifest().read(capture.store, footer->manifest, dictionary))
    throw std::logic_error("the indexer wrote a manifest that cannot be read");
}

std::vector<Input> seeds() {
  return valid_streams();
}

}  // namespace kymo::fuzz
