#include "client/formats/perfetto/packets.hpp"

#include <zlib.h>
#include <zstd.h>

#include "client/formats/importers.hpp"

namespace kymo::formats {
namespace perfetto {
namespace {

/// Neither form says how large its contents are, so the room is doubled until they fit.
std::optional<std::string_view> decompress(const ProtobufField& field, std::string& room) {
  constexpr size_t kFirstRoom = size_t{1} << 20U;
  for (size_t size = std::max(room.size(), kFirstRoom); size <= Input::kMostAtOnce; size *= 2) {
    room.resize(size);
    if (field.id == packet::kZstdCompressed) {
      const size_t made = ZSTD_decompress(room.data(), size, field.bytes.data(), field.bytes.size());
      if (ZSTD_isError(made) == 0) return std::string_view(room.data(), made);
      continue;
    }
    uLongf made = size;
    const int result =
        uncompress(reinterpret_cast<Bytef*>(room.data()), &made, as_bytes(field.bytes).data(), field.bytes.size());
    if (result == Z_OK) return std::string_view(room.data(), made);
    if (result != Z_BUF_ERROR) break;
  }
  return std::nullopt;
}

}  // namespace

Status read_packets(Input& input, Builder& builder, const std::function<void(const Message&)>& take) {
  builder.position = {"packet", 0};
  const auto take_whole = [&](const Message& each) {
    ++builder.position.number;
    each.is_whole() ? take(each) : builder.report("a damaged packet was skipped");
  };
  std::string room;
  uint64_t unpacked_bytes = 0;
  for (std::string_view start; builder.status().ok() && !(start = input.peek(kLongestFieldStart)).empty();) {
    const uint64_t size = start[0] == '\n' ? size_of_field(start).value_or(0) : 0;
    const std::string_view bytes = input.peek(size).substr(0, size);
    if (size == 0 || bytes.size() < size) {
      builder.report_cut("the file is cut short or damaged, and was read as far as it goes");
      break;
    }
    const Message outer = Message(bytes)[kPacketOfTrace];
    std::optional<ProtobufField> compressed = outer.find(packet::kCompressed);
    if (!compressed) compressed = outer.find(packet::kZstdCompressed);
    if (!compressed) {
      take_whole(outer);
    } else if (const std::optional<std::string_view> inner = decompress(*compressed, room);
               inner && Message(*inner).is_whole()) {
      unpacked_bytes += inner->size();
      Message(*inner).for_each(kPacketOfTrace, take_whole);
    } else {
      unpacked_bytes += room.size();
      builder.report("compressed packets that are damaged, or larger than 64 MiB, were skipped");
    }
    input.skip(size);
    if (unpacked_bytes > Input::kFreeBytes + Input::kMostGrowth * input.offset())
      return Error{"its compressed packets are damaged, or expand to more than 400 times their size"};
  }
  return input.status();
}

}  // namespace perfetto

/// A text may start with a line break too. So may a pprof profile, but its first fields hold only numbers.
bool looks_like_perfetto(std::string_view head) {
  const size_t whole_size = head.size();
  bool is_binary = false;
  bool has_own_field = false;
  while (head.size() > 1) {
    const uint64_t size = head[0] == '\n' ? size_of_field(head).value_or(0) : 0;
    if (size == 0) return has_own_field && is_binary;
    const std::string_view bytes = head.substr(0, size);
    is_binary |= std::ranges::any_of(bytes, [](char letter) { return static_cast<uint8_t>(letter) < '\t'; });
    // The first packet may be larger than the head.
    if (bytes.size() < size) return is_binary && (has_own_field || head.size() == whole_size);
    const perfetto::Message each = perfetto::Message(bytes)[perfetto::kPacketOfTrace];
    if (!each.is_whole()) return is_binary && has_own_field;
    each.for_all([&](const ProtobufField& field) { has_own_field |= field.has_bytes; });
    head.remove_prefix(size);
  }
  return is_binary && has_own_field;
}

}  // namespace kymo::formats
