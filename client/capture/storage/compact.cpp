#include "client/capture/storage/compact.hpp"

#include <map>

#include "client/capture/executor/ordered_work_pool.hpp"
#include "client/capture/index/nodes/zone_node.hpp"
#include "client/capture/storage/chunk_scanner.hpp"
#include "client/capture/storage/manifest.hpp"

namespace kymo::capture {
namespace {

/// The offset of the compressed field in the chunk's body, if the chunk has one that is worth compressing again.
std::optional<size_t> start_of_packed(const Chunk& chunk) {
  ByteReader in(chunk.body);
  switch (chunk.header.kind) {
    case ChunkKind::block: BlockHeader::read(in); break;
    case ChunkKind::observations:
      in.get_uint();
      in.get_int();
      break;
    case ChunkKind::symbols:
    case ChunkKind::points: break;
    default: return std::nullopt;
  }
  return in.ok() ? std::optional(chunk.body.size() - in.rest().size()) : std::nullopt;
}

/// Writes the chunk to `out` compressed with zstd, or unchanged if zstd makes it no smaller.
void repack(const Chunk& chunk, Buffer& out) {
  const std::optional<size_t> start = start_of_packed(chunk);
  const size_t most_bytes = is_index(chunk.header.kind) ? kMaxIndexChunkBytes : kMaxStreamChunkBytes;
  Buffer body;
  if (std::vector<uint8_t> contents; start && unpack(chunk.body.subspan(*start), most_bytes, contents)) {
    body.put_bytes(chunk.body.first(*start));
    body.put_packed(contents, Codec::zstd);
  }
  out.put_bytes(bytes_of(ChunkHeader{}));
  out.put_bytes(body.size() != 0 && body.size() < chunk.body.size() ? body.written() : chunk.body);
  seal_chunk(out.written(), chunk.header.kind, chunk.header.stream, chunk.header.flags);
}

/// Whatever a node refers to lies before it, so one pass through the file can move everything.
class Compactor {
 public:
  Compactor(Capture& capture, const File& target)
      : capture_(capture), snapshot_(capture.own_snapshot()), target_(target.duplicate(), Store::Access::append) {
    target_.codec = Codec::zstd;
  }

  Status run(const OnProgress& on_progress) {
    for (const auto& track : snapshot_->tracks) find_nodes<ZoneNode>(track->roots);
    for (const auto& series : snapshot_->series) find_nodes<PointNode>(series->roots);
    std::array<uint8_t, sizeof(Preamble)> preamble{};
    is_valid_ &= capture_.store.read(0, preamble);
    target_.append(preamble);
    if (!copy_chunks(on_progress)) return cancelled();
    write_manifest();
    if (!target_.status().ok()) return target_.status();
    const std::string& name = capture_.store.first_file().name();
    if (!capture_.store.is_intact()) return Error{name + " has been overwritten since it was opened"};
    if (is_valid_) return {};
    capture_.has_unreadable_parts = true;
    return Error{name + " has a damaged index"};
  }

 private:
  /// Collects the nodes of a tree into `nodes_`. Nodes that are in no tree are not copied.
  template <typename Node>
  void find_nodes(const std::vector<NodeRef>& refs) {
    for (const NodeRef& ref : refs) {
      is_valid_ &= nodes_.emplace(ref.extent.offset, ref).second;
      if (ref.level == 0 || !is_valid_) continue;
      Node node;
      is_valid_ = node.read(capture_.store, ref);
      if (is_valid_) find_nodes<Node>(node.children);
    }
  }

  bool copy_chunks(const OnProgress& on_progress) {
    ChunkScanner scanner(capture_.store, sizeof(Preamble));
    OrderedWorkPool pool(workers_for_reading());
    scanner.before_moving = [&] { pool.finish(); };
    Chunk chunk;
    uint64_t offset = 0;
    for (std::optional<Problem> skipped; is_valid_ && target_.status().ok() && scanner.next(chunk, offset, skipped);) {
      const ChunkKind kind = chunk.header.kind;
      if (kind == ChunkKind::zone_node || kind == ChunkKind::point_node) {
        pool.add({}, [this, kind, offset] { move_node(kind, offset); });
      } else if (kind != ChunkKind::manifest && kind != ChunkKind::footer) {
        const auto bytes = std::make_shared<Buffer>();
        pool.add([chunk, bytes] { repack(chunk, *bytes); },
                 [this, offset, bytes] { relocations_.emplace_back(offset, target_.append(bytes->written())); });
      }
      if (on_progress && !on_progress(static_cast<double>(offset) / static_cast<double>(capture_.store.size())))
        return false;
    }
    pool.finish();
    return true;
  }

  void move_node(ChunkKind kind, uint64_t offset) {
    const auto found = nodes_.extract(offset);
    if (found.empty()) return;
    if (kind == ChunkKind::zone_node) {
      ZoneNode node;
      is_valid_ &= node.read(capture_.store, found.mapped());
      follow(node.children);
      for (Extent& block : node.blocks) {
        if (is_valid_ && !follow(block)) capture_.has_unreadable_blocks = true;
      }
      if (is_valid_) relocations_.emplace_back(offset, node.write(target_));
    } else {
      PointNode node;
      is_valid_ &= node.read(capture_.store, found.mapped());
      follow(node.children);
      if (node.children.empty()) follow(node.points);
      if (is_valid_) relocations_.emplace_back(offset, node.write(target_));
    }
  }

  /// Updates `extent` to the chunk's position in the new file. Returns false if there was no such chunk.
  bool follow(Extent& extent) {
    const auto found = std::partition_point(relocations_.begin(), relocations_.end(),
                                            [&](const auto& relocation) { return relocation.first < extent.offset; });
    if (found == relocations_.end() || found->first != extent.offset) return is_valid_ = false;
    extent = found->second;
    return true;
  }

  void follow(std::vector<NodeRef>& refs) {
    for (NodeRef& ref : refs) follow(ref.extent);
  }

  void write_manifest() {
    const Snapshot& all = *snapshot_;
    Manifest manifest{all.streams, all.processes, all.remarks, {}, {}, all.problems, all.annotations, all.attachments};
    for (Attachment& attachment : manifest.attachments) follow(attachment.extent);
    for (const auto& thread : all.tracks) follow(manifest.tracks.emplace_back(*thread).roots);
    for (const auto& series : all.series) follow(manifest.series.emplace_back(*series).roots);
    manifest.write(target_, capture_.dictionary);
  }

  Capture& capture_;
  std::shared_ptr<const Snapshot> snapshot_;
  Store target_;
  std::map<uint64_t, NodeRef> nodes_;                    // by old offset, until they are moved
  std::deque<std::pair<uint64_t, Extent>> relocations_;  // each chunk's old offset and new extent, in order
  bool is_valid_ = true;
};

}  // namespace

Status compact_capture(Capture& capture, const std::string& path, const OnProgress& on_progress) {
  Result<AtomicFile> atomic_file = AtomicFile::create(path);
  if (!atomic_file.ok()) return atomic_file.error();
  Status status = Compactor(capture, atomic_file->file()).run(on_progress);
  if (status.ok()) status = atomic_file->file().sync();
  return status.ok() ? atomic_file->commit() : status;
}

}  // namespace kymo::capture
