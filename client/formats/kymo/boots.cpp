#include "client/formats/kymo/boots.hpp"

#include "client/capture/storage/chunk_scanner.hpp"

namespace kymo::formats {

IndexedVector<MachineIndex, std::string> boots_of(const Capture& capture, const Snapshot& snapshot) {
  IndexedVector<MachineIndex, std::string> boots(snapshot.machines.size());
  size_t machines_left = boots.size();
  size_t streams_left = snapshot.streams.size();
  ChunkScanner scanner(capture.store, sizeof(Preamble));
  Chunk chunk;
  std::optional<Problem> skipped;
  for (uint64_t offset = 0; machines_left != 0 && streams_left != 0 && scanner.next(chunk, offset, skipped);) {
    if (chunk.header.kind != ChunkKind::process || chunk.header.stream >= snapshot.streams.size()) continue;
    --streams_left;
    ByteReader in(chunk.body);
    const std::string_view boot = ProcessRecord::read(in).boot;
    std::string& known = boots[snapshot.streams[chunk.header.stream].machine];
    if (!in.ok() || !known.empty() || boot.empty() || boot == kUnknownBoot) continue;
    known = boot.substr(0, kMaxTextBytes);
    --machines_left;
  }
  return boots;
}

}  // namespace kymo::formats
