#include "client/capture/storage/open.hpp"

#include <fmt/core.h>

#include "client/capture/index/indexer.hpp"
#include "client/capture/index/lookahead.hpp"
#include "client/capture/storage/chunk_scanner.hpp"

namespace kymo::capture {
namespace {

constexpr size_t kWindowBytes = size_t{4} << 20U;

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

/// Ends a stream that has no end chunk. The stream counts as dropped, unless the file is a copy of `original`, in which
/// the stream went on. If it was dropped there too, the original's disk has failed, and the original's warnings are
/// copied, because only they have the cause.
void end_open_stream(Capture& capture, Indexer& indexer, uint32_t stream, const Snapshot* original) {
  if (original == nullptr) return indexer.end_stream(stream, Ending::dropped);
  if (stream >= original->streams.size() || original->streams[stream].ending != Ending::dropped)
    return indexer.end_stream(stream, Ending::client_stopped);
  for (const Remark& remark : original->remarks) {
    if (!remark.is_warning) continue;
    Buffer bytes;
    put_chunk(bytes, ChunkKind::remark, [&](Buffer& body) { Remark{remark.text, true}.write(body); });
    seal_chunk(bytes.written(), ChunkKind::remark, stream);
    Chunk chunk;
    frame_chunk(bytes.written(), chunk);
    indexer.index(chunk, capture.store.append(bytes.written()).offset, nullptr);
  }
  indexer.end_stream(stream, Ending::dropped);
}

/// Indexes what the store has from `start` on, and ends its open streams. Appends a manifest if the last is out of
/// date.
Status complete(Capture& capture, Indexer& indexer, uint64_t start, const Snapshot* original,
                const OnProgress& on_progress) {
  const uint64_t end = capture.store.size();
  ChunkScanner scanner(capture.store, start);
  Lookahead lookahead(capture.dictionary, workers_for_reading());
  scanner.before_moving = [&] { lookahead.finish(); };
  Chunk chunk;
  uint64_t offset = 0;
  uint64_t report_at = start;
  std::optional<Problem> skipped;
  bool needs_manifest = false;
  while (scanner.next(chunk, offset, skipped)) {
    if (skipped == Problem::rebuilt_index) indexer.note_rebuilding();
    if (skipped && skipped != Problem::rebuilt_index) indexer.count(*skipped);
    lookahead.add(chunk.header.stream, chunk,
                  [&indexer, chunk, offset](PreparedBlock* prepared) { indexer.index(chunk, offset, prepared); });
    needs_manifest |= skipped || chunk.header.kind != ChunkKind::annotations;
    if (offset < report_at) continue;
    report_at = offset + kWindowBytes;
    if (on_progress && !on_progress(static_cast<double>(offset - start) / static_cast<double>(end - start)))
      return cancelled();
  }
  lookahead.finish();
  if (skipped || (start == sizeof(Preamble) && start == end)) indexer.count(skipped.value_or(Problem::cut_file));
  for (uint32_t stream = 0; stream < indexer.streams().size(); ++stream) {
    if (indexer.streams()[stream].ending == Ending::none) end_open_stream(capture, indexer, stream, original);
  }
  if (needs_manifest || skipped || capture.store.size() != end) indexer.write_manifest();
  capture.publish(indexer.snapshot());
  return capture.store.status();
}

/// Shows the deriver all chunks in advance. A sample may need a name that was written long after the sample.
void preload_symbols(const Store& store, Deriver& deriver) {
  ChunkScanner scanner(store, sizeof(Preamble));
  Chunk chunk;
  uint64_t offset = 0;
  for (std::optional<Problem> skipped; scanner.next(chunk, offset, skipped);) deriver.learn(chunk);
}

bool has_flag(const File& file, uint32_t flag) {
  Preamble preamble;
  return !file.read_at(0, {reinterpret_cast<uint8_t*>(&preamble), sizeof preamble}) || (preamble.flags & flag) != 0;
}

Result<std::shared_ptr<Capture>> index_again(const File& file, Deriver* deriver, bool is_index_damaged,
                                             const OnProgress& on_progress) {
  if (const Status status = check_start(file); !status.ok()) return status.error();
  auto capture = std::make_shared<Capture>(file.duplicate(), Store::Access::read_only);
  if (has_flag(file, kIsAssembled)) deriver = nullptr;
  if (deriver != nullptr) preload_symbols(capture->store, *deriver);
  Indexer indexer(capture->store, capture->dictionary, {}, deriver);
  if (is_index_damaged) indexer.note_rebuilding();
  const Status status = complete(*capture, indexer, sizeof(Preamble), nullptr, on_progress);
  if (!status.ok()) return status.error();
  return capture;
}

Result<std::shared_ptr<Capture>> load(const File& file, Store::Access access, const Snapshot* original,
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
  const bool is_servers = start == sizeof(Preamble) && !has_flag(file, kHasTracks);
  Indexer indexer(capture->store, capture->dictionary, std::move(manifest), is_servers ? deriver : nullptr);
  const Status status = complete(*capture, indexer, start, original, on_progress);
  if (!status.ok()) return status.error();
  if (const FileStamp stamp = file.stamp(); stamp.size == capture->store.size() && start != sizeof(Preamble))
    capture->whole_file = stamp;
  return capture;
}

}  // namespace

Result<std::shared_ptr<Capture>> open_capture(const std::string& path, const OnProgress& on_progress,
                                              size_t cache_bytes, Deriver* deriver) {
  Result<File> file = File::open_for_reading(path);
  return file.ok() ? open_capture(*file, on_progress, cache_bytes, deriver) : file.error();
}

Result<std::shared_ptr<Capture>> open_capture(const File& file, const OnProgress& on_progress, size_t cache_bytes,
                                              Deriver* deriver) {
  if (const Status status = check_start(file); !status.ok()) return status.error();
  return load(file, Store::Access::read_only, nullptr, on_progress, cache_bytes, deriver);
}

Result<std::shared_ptr<Capture>> derive_again(const File& file, Deriver& deriver, const OnProgress& on_progress) {
  return index_again(file, &deriver, false, on_progress);
}

Result<std::shared_ptr<Capture>> rebuild_index(const Capture& capture, Deriver* deriver,
                                               const OnProgress& on_progress) {
  const File& file = capture.store.first_file();
  if (!capture.store.is_intact()) return Error{file.name() + " has been overwritten since it was opened"};
  const bool has_lost_blocks = capture.has_unreadable_blocks;
  Result<std::shared_ptr<Capture>> rebuilt = index_again(
      file, has_lost_blocks || !has_flag(file, kHasTracks) ? deriver : nullptr, !has_lost_blocks, on_progress);
  if (!rebuilt.ok()) return rebuilt;
  // If no chunk is damaged, the blocks were unreadable only because the index listed them wrongly.
  auto snapshot = std::make_shared<Snapshot>(*(*rebuilt)->snapshot());
  if (snapshot->problems[static_cast<size_t>(Problem::damaged_chunk)] == 0)
    snapshot->problems[static_cast<size_t>(Problem::rebuilt_index)] = 1;
  (*rebuilt)->publish(snapshot);
  return rebuilt;
}

Result<FileStamp> save_capture(const Capture& capture, uint64_t bytes, const Annotations& annotations,
                               const std::string& path, const OnProgress& on_progress, Bytes attachments) {
  Result<AtomicFile> atomic_file = AtomicFile::create(path);
  if (!atomic_file.ok()) return atomic_file.error();
  std::vector<uint8_t> window;
  for (uint64_t offset = 0; offset < bytes; offset += window.size()) {
    window.resize(std::min<uint64_t>(kWindowBytes, bytes - offset));
    if (!capture.store.read(offset, window) || !capture.store.is_intact()) {
      return Error{"cannot save " + path + ": the file that was opened has been overwritten, or can no longer be read"};
    }
    if (Status written = atomic_file->file().write_at(offset, window); !written.ok()) return written.error();
    if (on_progress && !on_progress(static_cast<double>(offset) / static_cast<double>(bytes))) return cancelled();
  }
  if (Status written = atomic_file->file().write_at(bytes, attachments); !written.ok()) return written.error();
  if (Status written = atomic_file->file().write_at(bytes + attachments.size(), annotations.chunk()); !written.ok())
    return written.error();
  if (auto copy = load(atomic_file->file(), Store::Access::append, capture.snapshot().get(), {}, 0); !copy.ok())
    return copy.error();
  Status status = atomic_file->file().sync();
  if (status.ok()) status = atomic_file->commit();
  if (!status.ok()) return status.error();
  return atomic_file->file().stamp();
}

}  // namespace kymo::capture
