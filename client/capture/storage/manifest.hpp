// A manifest describes all that a capture holds up to the manifest's offset: the dictionary and the roots of every
// tree. A footer follows each manifest, and points back at it. So a complete file opens from its last bytes, and a
// truncated file from its last footer.
#pragma once

#include <optional>

#include "client/capture/model/snapshot.hpp"

namespace kymo::capture {

constexpr uint32_t kMaxRemarks = 100;

struct Manifest {
  std::vector<Stream> streams;
  IndexedVector<ProcessIndex, Process> processes;
  std::vector<Remark> remarks;
  std::vector<Track> tracks;
  std::vector<Series> series;
  ProblemCounts problems{};
  Annotations annotations;
  std::vector<Attachment> attachments;

  /// Appends the manifest and its footer.
  void write(Store& store, Dictionary& dictionary) const;
  [[nodiscard]] bool read(const Store& store, Extent extent, Dictionary& dictionary);
};

struct Footer {
  Extent manifest;
  uint64_t end = 0;  // the offset after the footer
};

std::optional<Footer> find_last_footer(const Store& store);

}  // namespace kymo::capture
