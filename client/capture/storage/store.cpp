#include "client/capture/storage/store.hpp"

#include <unistd.h>

#include <algorithm>
#include <array>

#include "common/base/buffer.hpp"

namespace kymo::capture {
namespace {

/// Fails if something else has truncated, overwritten or extended a file to which `size` bytes have been written. This
/// reads the last byte, since asking for the size would make NFS flush the file.
Status check_end(const File& file, uint64_t size) {
  std::array<uint8_t, 2> bytes{};
  const ssize_t count = size != 0 ? pread(file.descriptor(), bytes.data(), 2, static_cast<off_t>(size - 1)) : 1;
  if (count == 1 || count < 0) return {};
  return Error{"cannot write " + file.name() + ": something else has changed it"};
}

}  // namespace

Store::Store(File file, Access access) : size_(file.size()), side_store_(new Store) {
  if (access == Access::read_only) original_size_ = size_;
  (access == Access::read_only ? original_ : appended_) = std::move(file);
  sample_ = sample_original();
}

/// Reads the two ends of the opened file, which hold the process's start time and the last chunk's checksum.
std::vector<uint8_t> Store::sample_original() const {
  const size_t size = std::min<uint64_t>(original_size_, 256);
  std::vector<uint8_t> sample(2 * size);
  const MutableBytes bytes(sample);
  if (!original_.read_at(0, bytes.first(size)) || !original_.read_at(original_size_ - size, bytes.last(size)))
    sample.clear();
  return sample;
}

bool Store::read(uint64_t offset, MutableBytes bytes) const {
  if (offset >= kSideStoreStart && side_store_ != nullptr) return side_store_->read(offset, bytes);
  if (offset > size() || bytes.size() > size() - offset) return false;
  const size_t first = offset < original_size_ ? std::min<uint64_t>(bytes.size(), original_size_ - offset) : 0;
  if (first != 0 && !original_.read_at(offset, bytes.first(first))) return false;
  return first == bytes.size() || appended_.read_at(offset + first - original_size_, bytes.subspan(first));
}

bool Store::read_chunk(Extent extent, ChunkKind kind, std::vector<uint8_t>& buffer, Bytes& body) const {
  // Before a large read, the chunk's own header must confirm the size.
  constexpr uint32_t kMuch = 64 << 10U;
  if (extent.offset >= kSideStoreStart && side_store_ != nullptr)
    return side_store_->read_chunk(extent, kind, buffer, body);
  if (extent.size > size()) return false;
  Chunk chunk;
  if (std::array<uint8_t, sizeof(ChunkHeader)> start{};
      extent.size > kMuch && (!read(extent.offset, start) || frame_chunk(start, chunk) == ChunkCheck::damaged ||
                              chunk.header.size != extent.size - sizeof(ChunkHeader)))
    return false;
  buffer.resize(extent.size);
  if (!read(extent.offset, buffer) || parse_chunk(buffer, chunk) != ChunkCheck::ok) return false;
  body = chunk.body;
  return chunk.header.kind == kind;
}

Extent Store::append(Bytes bytes) {
  const Extent extent{size(), static_cast<uint32_t>(bytes.size())};
  if (status_.ok() && !appended_.is_open()) {
    Result<File> spool = File::create_spool();
    if (spool.ok()) {
      appended_ = std::move(*spool);
    } else {
      status_ = spool.error();
    }
  }
  if (status_.ok()) status_ = check_end(appended_, extent.offset - original_size_);
  if (status_.ok()) status_ = appended_.write_at(extent.offset - original_size_, bytes);
  if (status_.ok()) size_.store(extent.offset + bytes.size(), std::memory_order_release);
  return extent;
}

void Store::require_latest_version() {
  if (status_.ok() && original_size_ == 0)
    status_ = appended_.write_at(offsetof(Preamble, version), bytes_of(kFormatVersion));
}

Extent Store::append_packed(ChunkKind kind, Bytes contents) {
  Buffer chunk;
  put_chunk(chunk, kind, [&](Buffer& body) { body.put_packed(contents, codec); });
  return append(chunk.written());
}

bool Store::read_packed(Extent extent, ChunkKind kind, std::vector<uint8_t>& contents) const {
  std::vector<uint8_t> buffer;
  Bytes body;
  return read_chunk(extent, kind, buffer, body) && unpack(body, kMaxIndexChunkBytes, contents);
}

}  // namespace kymo::capture
