#include "tests/client/analysis/peers/several_streams.hpp"

#include "common/format/chunk.hpp"

namespace kymo::test {

void SeveralStreams::add(StreamBuilder& builder, const ProcessRecord& process, uint32_t machine) {
  const uint32_t stream = live.indexer.next_stream();
  live.indexer.append_own(stream, ChunkKind::source, [&](Buffer& body) { SourceRecord{machine, machine}.write(body); });
  Chunk chunk;
  for (Bytes rest = builder.bytes().subspan(sizeof(Preamble)); parse_chunk(rest, chunk) == ChunkCheck::ok;
       rest = rest.subspan(chunk.size())) {
    Buffer copy;
    put_chunk(copy, chunk.header.kind, [&](Buffer& body) {
      if (chunk.header.kind == ChunkKind::process) return process.write(body);
      body.put_bytes(chunk.body);
    });
    live.indexer.append(stream, copy.written());
  }
}

void SeveralStreams::set_clock(const ClockRecord& record) {
  live.indexer.append_own(0, ChunkKind::clock, [&](Buffer& body) { record.write(body); });
}

std::shared_ptr<const Snapshot> SeveralStreams::snapshot() {
  live.capture.publish(live.indexer.snapshot());
  return live.capture.snapshot();
}

}  // namespace kymo::test
