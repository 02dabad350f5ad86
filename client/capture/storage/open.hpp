// Opening and saving capture files.
#pragma once

#include <functional>

#include "client/capture/storage/capture.hpp"

namespace kymo::capture {

class Deriver;

/// Receives the fraction of a long operation that is done, from 0 to 1. Returns false to cancel the operation.
using OnProgress = std::function<bool(double)>;

/// A callback for one stage of an operation. It maps the stage's progress to the range [from, to] of `whole`.
inline OnProgress part_of(const OnProgress& whole, double from, double to) {
  return [=](double done) { return !whole || whole(from + done * (to - from)); };
}

/// The error that a cancelled operation returns.
inline Error cancelled() {
  return {"cancelled", true};
}

/// A complete file opens from its footer. In a file that is truncated, or that a server wrote, what follows the last
/// footer is indexed first, and a server's observations go to the `deriver`. The file itself is never changed.
Result<std::shared_ptr<Capture>> open_capture(const std::string& path, const OnProgress& on_progress = {},
                                              size_t cache_bytes = kDefaultCacheBytes, Deriver* deriver = nullptr);
Result<std::shared_ptr<Capture>> open_capture(const File& file, const OnProgress& on_progress = {},
                                              size_t cache_bytes = kDefaultCacheBytes, Deriver* deriver = nullptr);

/// Indexes all of a finished capture's file again, and derives its tracks and names afresh.
Result<std::shared_ptr<Capture>> derive_again(const File& file, Deriver& deriver, const OnProgress& on_progress);

/// Returns a new capture, indexed again from the file of a capture that `has_unreadable_parts` and is not live. If only
/// the index was damaged, nothing is lost. The `deriver` is used for a server's file, and to restore the derived tracks
/// that a damaged block would break off.
Result<std::shared_ptr<Capture>> rebuild_index(const Capture& capture, Deriver* deriver,
                                               const OnProgress& on_progress = {});

/// Writes the first `bytes` of a capture, as in `Snapshot::bytes`, as a complete file. The capture may be live.
/// `attachments` are chunks to add to it.
Result<FileStamp> save_capture(const Capture& capture, uint64_t bytes, const Annotations& annotations,
                               const std::string& path, const OnProgress& on_progress = {}, Bytes attachments = {});

}  // namespace kymo::capture
