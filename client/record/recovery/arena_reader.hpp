#pragma once

#include <memory>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"
#include "common/base/buffer.hpp"
#include "common/base/time.hpp"

namespace kymo::record {

/// Reads the rest of a dead process's stream from its arena (server/record/arena.hpp), and encodes the remaining events
/// with the server's own encoder. So the program needs no signal handler to keep its last events.
///
/// The process may have written anywhere in the arena, or may not be quite dead. The reader therefore uses `pread` and
/// checks every offset and event, so that the arena's contents cannot harm the launcher.
class ArenaReader {
 public:
  /// The stream has already delivered `chunks` of the history's chunks and `site_bytes` bytes of sites. It ends at
  /// `end_time`.
  ArenaReader(File mapping, uint64_t chunks, uint64_t site_bytes, Nanos end_time = kEndOfTime);
  ~ArenaReader();

  /// Appends some more chunks. Returns false when there are no more.
  bool next(Buffer& out);
  /// Whether all of the arena was valid, so that nothing is missing.
  [[nodiscard]] bool is_whole() const;

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace kymo::record
