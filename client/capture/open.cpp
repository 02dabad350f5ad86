#include "client/capture/open.hpp"

#include <fmt/core.h>

#include "client/capture/indexer.hpp"

namespace kymo {
namespace {

constexpr size_t kWindowBytes = size_t{4} << 20U;

Error cancelled() {
  return {"cancelled"};
}

/// Reads a store's chunks in order, and steps over damage.
class ChunkScanner {
 public:
  ChunkScanner(const Store& store, uint64_t start) : store_(store), end_(store.size()), position_(start) {}

  /// Returns false at the end. `skipped` says that there were bytes before the chunk, or the end, that were no chunk.
  bool next(Chunk& chunk, uint64_t& offset, bool& skipped) {
    for (skipped = false; position_ < end_; ++position_, skipped = true) {
      ChunkCheck check = frame_chunk(look(sizeof(ChunkHeader)), chunk);
      const uint64_t size = sizeof(ChunkHeader) + chunk.header.size;
      if (check != ChunkCheck::damaged && size <= end_ - position_) check = parse_chunk(look(size), chunk);
      if (check != ChunkCheck::ok) continue;
      offset = std::exchange(position_, position_ + size);
      return true;
    }
    return false;
  }

 private:
  /// The bytes at the position: at least `size` of them, if there are so many.
  Bytes look(uint64_t size) {
    if (position_ + std::min(size, end_ - position_) > window_start_ + window_.size()) {
      window_start_ = position_;
      window_.resize(std::min(std::max<uint64_t>(size, kWindowBytes), end_ - position_));
      if (!store_.read(position_, window_)) std::fill(window_.begin(), window_.end(), 0);
    }
    return Bytes(window_).subspan(position_ - window_start_);
  }

  const Store& store_;
  uint64_t end_;
  uint64_t position_;
  uint64_t window_start_ = 0;
  std::vector<uint8_t> window_;
};

Status check_start(const File& file) {
  Preamble preamble;
  const uint64_t size = file.size();
  if (size == 0) return Error{file.name() + " is not a Kymo capture: it is empty"};
  const size_t present = std::min<uint64_t>(size, sizeof preamble);
  if (!file.read_at(0, {reinterpret_cast<uint8_t*>(&preamble), present})) return Error{"cannot read " + file.name()};
  const PreambleCheck check = check_preamble(preamble);
  if (check == PreambleCheck::foreign) return Error{file.name() + " is not a Kymo capture"};
  if (check == PreambleCheck::newer) {
    return Error{fmt::format("{} has format version {}, and this Kymo reads up to version {}: use a newer Kymo",
                             file.name(), preamble.version, kFormatVersion)};
  }
  if (present < sizeof preamble) return Error{file.name() + " is cut off inside its header, and holds no data"};
  return {};
}

/// Indexes what the store has from `start` on, and ends its open streams. A store that needed that gets a manifest.
Status complete(Capture& capture, Indexer& indexer, uint64_t start, Ending ending, const OnProgress& on_progress) {
  const uint64_t end = capture.store.size();
  ChunkScanner scanner(capture.store, start);
  Chunk chunk;
  uint64_t offset = 0;
  uint64_t report_at = start;
  bool skipped = false;
  bool needs_manifest = false;
  while (scanner.next(chunk, offset, skipped)) {
    if (skipped) indexer.count(Problem::damaged_chunk);
    indexer.index(chunk, offset);
    needs_manifest |= skipped || chunk.header.kind != ChunkKind::annotations;
    if (offset < report_at) continue;
    report_at = offset + kWindowBytes;
    if (on_progress && !on_progress(static_cast<double>(offset - start) / static_cast<double>(end - start)))
      return cancelled();
  }
  if (skipped || (start == sizeof(Preamble) && start == end)) indexer.count(Problem::cut_file);
  for (uint32_t stream = 0; stream < indexer.streams().size(); ++stream) {
    if (indexer.streams()[stream].ending == Ending::none) indexer.end_stream(stream, ending);
  }
  if (needs_manifest || skipped || capture.store.size() != end) indexer.write_manifest();
  capture.publish(indexer.snapshot());
  return capture.store.status();
}

/// A sample may need a symbol that was found, and written, long after it.
void teach_symbols(const Store& store, Deriver& deriver) {
  ChunkScanner scanner(store, sizeof(Preamble));
  Chunk chunk;
  uint64_t offset = 0;
  for (bool skipped = false; scanner.next(chunk, offset, skipped);) {
    if (chunk.header.kind == ChunkKind::symbols) deriver.learn(chunk.body);
  }
}

Result<std::shared_ptr<Capture>> load(const File& file, Store::Access access, Ending ending,
                                      const OnProgress& on_progress, size_t cache_bytes, Deriver* deriver = nullptr) {
  auto capture = std::make_shared<Capture>(file.duplicate(), access, cache_bytes);
  Manifest manifest;
  uint64_t start = sizeof(Preamble);
  if (const std::optional<Footer> footer = find_last_footer(capture->store)) {
    if (manifest.read(capture->store, footer->manifest, capture->dictionary)) {
      start = footer->end;
    } else {
      capture = std::make_shared<Capture>(file.duplicate(), access, cache_bytes);
      manifest = {};
      manifest.problems[static_cast<size_t>(Problem::rebuilt_index)] = 1;
    }
  }
  Preamble preamble;
  const bool is_servers = start == sizeof preamble &&
                          file.read_at(0, {reinterpret_cast<uint8_t*>(&preamble), sizeof preamble}) &&
                          (preamble.flags & kHasTracks) == 0;
  Indexer indexer(capture->store, capture->dictionary, std::move(manifest), is_servers ? deriver : nullptr);
  const Status status = complete(*capture, indexer, start, ending, on_progress);
  if (!status.ok()) return status.error();
  if (const FileStamp stamp = file.stamp(); stamp.size == capture->store.size() && start != sizeof(Preamble))
    capture->whole_file = stamp;
  return capture;
}

}  // namespace

Result<std::shared_ptr<Capture>> open_capture(const std::string& path, const OnProgress& on_progress,
                                              size_t cache_bytes, Deriver* deriver) {
  Result<File> file = File::open_for_reading(path);
  if (!file.ok()) return file.error();
  if (const Status status = check_start(*file); !status.ok()) return status.error();
  return load(*file, Store::Access::read_only, Ending::dropped, on_progress, cache_bytes, deriver);
}

Result<std::shared_ptr<Capture>> derive_again(const File& file, Deriver& deriver, const OnProgress& on_progress) {
  if (const Status status = check_start(file); !status.ok()) return status.error();
  auto capture = std::make_shared<Capture>(file.duplicate(), Store::Access::read_only);
  teach_symbols(capture->store, deriver);
  Indexer indexer(capture->store, capture->dictionary, {}, &deriver);
  const Status status = complete(*capture, indexer, sizeof(Preamble), Ending::dropped, on_progress);
  if (!status.ok()) return status.error();
  return capture;
}

Result<FileStamp> save_capture(const Capture& capture, uint64_t bytes, const Annotations& annotations,
                               const std::string& path, const OnProgress& on_progress) {
  Result<Draft> draft = Draft::create(path);
  if (!draft.ok()) return draft.error();
  std::vector<uint8_t> window;
  for (uint64_t offset = 0; offset < bytes; offset += window.size()) {
    window.resize(std::min<uint64_t>(kWindowBytes, bytes - offset));
    if (!capture.store.read(offset, window) || !capture.store.is_intact()) {
      return Error{"cannot save " + path + ": the file that was opened has been overwritten, or can no longer be read"};
    }
    if (Status written = draft->file().write_at(offset, window); !written.ok()) return written.error();
    if (on_progress && !on_progress(static_cast<double>(offset) / static_cast<double>(bytes))) return cancelled();
  }
  if (Status written = draft->file().write_at(bytes, annotations.chunk()); !written.ok()) return written.error();
  if (auto copy = load(draft->file(), Store::Access::append, Ending::client_stopped, {}, 0); !copy.ok())
    return copy.error();
  Status status = draft->file().sync();
  if (status.ok()) status = draft->commit();
  if (!status.ok()) return status.error();
  return draft->file().stamp();
}

}  // namespace kymo
