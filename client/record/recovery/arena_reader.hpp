#pragma once

#include <memory>

#include "client/capture/storage/file.hpp"
#include "client/namespaces.hpp"
#include "common/base/buffer.hpp"
#include "common/base/time.hpp"

namespace kymo::record {

/// Reads the rest of a dead process's stream from its mapping (server/record/arena.hpp). It trusts none of it: the
/// process may have written anywhere, or may not be quite dead.
class ArenaReader {
 public:
  /// The stream had reached so many of the history's chunks, and so many bytes of sites, and ends at `end_time`.
  ArenaReader(File mapping, uint64_t chunks, uint64_t site_bytes, Nanos end_time = kEndOfTime);
  ~ArenaReader();

  /// Appends some more chunks. Returns false when there are no more.
  bool next(Buffer& out);
  /// Whether all of the mapping made sense, so that nothing is missing.
  [[nodiscard]] bool is_whole() const;

 private:
  class Work;
  std::unique_ptr<Work> work_;
};

}  // namespace kymo::record
