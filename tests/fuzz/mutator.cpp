// The structure-aware mutator for streams and captures.
#include "tests/fuzz/mutator.hpp"

#include <algorithm>
#include <map>
#include <random>

#include "common/base/buffer.hpp"
#include "common/format/chunk.hpp"
#include "common/format/planes.hpp"
#include "common/format/records.hpp"

namespace kymo::fuzz {
namespace {

constexpr size_t kMostUnpackedBytes = size_t{1} << 20U;

Input copy_of(Bytes bytes) {
  return {bytes.begin(), bytes.end()};
}

struct Piece {
  ChunkHeader header;
  uint64_t offset = 0;  // in the input; 0 for a new one
  Input head;           // the body up to its `packed`, or all of it
  Input contents;       // unpacked
  bool is_packed = false;
};

struct Pieces {
  Input start;
  std::vector<Piece> chunks;
  Input rest;
};

Piece piece_of(const Chunk& chunk, uint64_t offset) {
  Piece piece{chunk.header, offset};
  const ChunkKind kind = chunk.header.kind;
  ByteReader in(chunk.body);
  if (kind == ChunkKind::block) BlockHeader::read(in);
  for (int field = 0; kind == ChunkKind::observations && field < 2; ++field) in.get_uint();
  const bool has_packed = kind == ChunkKind::block || kind == ChunkKind::observations || kind == ChunkKind::symbols ||
                          (is_index(kind) && kind != ChunkKind::footer);
  piece.is_packed = has_packed && unpack(in.rest(), kMostUnpackedBytes, piece.contents);
  piece.head = copy_of(chunk.body.first(chunk.body.size() - (piece.is_packed ? in.rest().size() : 0)));
  return piece;
}

Pieces split(Bytes input) {
  Pieces pieces{copy_of(input.first(std::min(input.size(), sizeof(Preamble))))};
  size_t offset = pieces.start.size();
  for (Chunk chunk; frame_chunk(input.subspan(offset), chunk) == ChunkCheck::ok; offset += chunk.size())
    pieces.chunks.push_back(piece_of(chunk, offset));
  pieces.rest = copy_of(input.subspan(offset));
  return pieces;
}

/// A variable-length integer inside a chunk's bytes.
struct Number {
  MutableBytes bytes;
  uint64_t value = 0;

  static Number take(MutableBytes& rest) {
    ByteReader in(rest);
    const uint64_t value = in.get_uint();
    const Number number{rest.first(in.ok() ? rest.size() - in.rest().size() : 0), value};
    rest = rest.last(in.rest().size());
    return number;
  }

  /// Keeps the encoded width, so that the lengths around the number stay right.
  void set(uint64_t other) const {
    for (size_t index = 0; index < bytes.size(); ++index, other >>= 7U)
      bytes[index] = static_cast<uint8_t>((other & 0x7fU) | (index + 1 < bytes.size() ? 0x80U : 0));
  }
};

struct Move {
  uint64_t old_size = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};
using Moves = std::map<uint64_t, Move>;  // by the old offset

/// Updates a leaf's block offsets, each of which is stored as the distance from the previous block.
void follow_blocks(MutableBytes rest, const Moves& moves) {
  Number::take(rest);
  Number::take(rest);
  uint64_t old_offset = 0;
  uint64_t offset = 0;
  for (uint64_t count = Number::take(rest).value; count != 0 && !rest.empty(); --count) {
    const Number step = Number::take(rest);
    const Number size = Number::take(rest);
    const auto found = moves.find(old_offset += step.value);
    if (found == moves.end()) return;
    step.set(found->second.offset - offset);
    if (size.value == found->second.old_size) size.set(found->second.size);
    offset = found->second.offset;
  }
}

/// In other chunks, any two numbers that equal a chunk's offset and size are taken to refer to that chunk.
void follow_moves(Piece& piece, const Moves& moves) {
  const MutableBytes all(piece.contents);
  if (piece.header.kind == ChunkKind::zone_node && !all.empty() && all[0] == 0) return follow_blocks(all, moves);
  for (size_t position = 0; position < all.size(); ++position) {
    if (all[position] < 0x80) continue;
    MutableBytes rest = all.subspan(position);
    const Number offset = Number::take(rest);
    const Number size = Number::take(rest);
    const auto found = moves.find(offset.value);
    if (found == moves.end() || found->second.old_size != size.value) continue;
    offset.set(found->second.offset);
    size.set(found->second.size);
    position = all.size() - rest.size() - 1;
  }
}

Input join(Pieces pieces) {
  Buffer out;
  out.put_bytes(pieces.start);
  Moves moves;
  uint64_t manifest = 0;
  for (Piece& piece : pieces.chunks) {
    const uint64_t offset = out.size();
    const ChunkKind kind = piece.header.kind;
    if (kind == ChunkKind::manifest) manifest = offset;
    if (kind == ChunkKind::footer) piece.head = copy_of(bytes_of(std::array{offset, manifest}));
    if (is_index(kind)) follow_moves(piece, moves);
    out.put_bytes(bytes_of(ChunkHeader{}));
    out.put_bytes(piece.head);
    if (piece.is_packed) out.put_packed(piece.contents);
    seal_chunk(out.written().subspan(offset), kind, piece.header.stream, piece.header.flags);
    if (piece.offset != 0) moves[piece.offset] = {sizeof(ChunkHeader) + piece.header.size, offset, out.size() - offset};
  }
  out.put_bytes(pieces.rest);
  return copy_of(out.written());
}

/// A block is refused unless the steps of its times add up to its duration.
void repair_duration(Piece& block) {
  ByteReader head(block.head);
  BlockHeader header = BlockHeader::read(head);
  ByteReader in(block.contents);
  in.get_text();
  const size_t palette = in.get_count();
  for (size_t index = 0; index < palette; ++index) in.get_uint();
  Input bytes(header.events);
  const auto next_plane = [&](uint32_t flag) {
    if ((header.flags & flag) == 0) return in.get_bytes(header.events);
    get_sparse_plane(in, bytes);
    return Bytes(bytes);
  };
  next_plane(kBlockSparseSymbols);
  if (palette > 256) next_plane(0);
  uint64_t duration = 0;
  for (uint32_t plane = 0, planes = in.get_uint32(sizeof(Nanos)); plane < planes; ++plane) {
    for (const uint64_t step : next_plane(kBlockSparseTimes << plane)) duration += step << (8 * plane);
  }
  if (!head.ok() || !in.ok() || duration > static_cast<uint64_t>(kEndOfTime - header.start)) return;
  header.end = header.start + static_cast<Nanos>(duration);
  Buffer out;
  header.write(out);
  block.head = copy_of(out.written());
}

class Mutator {
 public:
  Mutator(unsigned seed, MutateBytes mutate_bytes) : random_(seed), mutate_bytes_(mutate_bytes) {}

  size_t below(size_t bound) { return random_() % bound; }

  void change_bytes(Input& bytes) {
    constexpr size_t kGrowth = 64;
    if (mutate_bytes_ == nullptr) {
      if (!bytes.empty()) bytes[below(bytes.size())] = static_cast<uint8_t>(random_());
      return;
    }
    const size_t size = bytes.size();
    bytes.resize(size + (size == 0 || below(3) == 0 ? kGrowth : 0));
    bytes.resize(mutate_bytes_(bytes.data(), size, bytes.size()));
  }

  void change_chunks(std::vector<Piece>& chunks) {
    const auto piece = chunks.begin() + pick(chunks);
    switch (below(16)) {
      case 0: chunks.erase(piece); return;
      case 1: std::iter_swap(piece, chunks.begin() + below(chunks.size())); return;
      case 2: return insert(chunks, *piece);
      case 3: return change_header(piece->header);
      default: break;
    }
    Input& bytes = piece->is_packed && (piece->head.empty() || below(4) != 0) ? piece->contents : piece->head;
    if (below(2) == 0) {
      change_bytes(bytes);
    } else {
      change_number(bytes, piece->header.kind == ChunkKind::manifest);
    }
    if (piece->header.kind == ChunkKind::block && piece->is_packed && below(8) != 0) repair_duration(*piece);
  }

  void insert(std::vector<Piece>& chunks, Piece piece) {
    piece.offset = 0;
    chunks.insert(chunks.begin() + below(chunks.size() + 1), std::move(piece));
  }

 private:
  /// Picks the larger of two random chunks, since most chunks are small and uninteresting.
  size_t pick(const std::vector<Piece>& chunks) {
    const size_t one = below(chunks.size());
    const size_t other = below(chunks.size());
    const size_t last_manifest = chunks.size() - std::min<size_t>(chunks.size(), 2);
    if (chunks[last_manifest].header.kind == ChunkKind::manifest && below(4) == 0) return last_manifest;
    return chunks[one].header.size > chunks[other].header.size ? one : other;
  }

  void change_header(ChunkHeader& header) {
    constexpr std::pair<size_t, size_t> kKinds[] = {
        {1, 3}, {16, 12}, {64, 4}, {128, 5}};  // the first kind, and the count
    const auto [first, count] = kKinds[below(std::size(kKinds))];
    const size_t field = below(3);
    if (field == 0) header.kind = static_cast<ChunkKind>(first + below(count));
    if (field == 1) header.stream = static_cast<uint32_t>(below(2) == 0 ? below(3) : below(100));
    if (field == 2) header.flags ^= kDerived;
  }

  /// Gives a uint a value near its own, or near a power of two.
  void change_number(Input& bytes, bool may_be_in_record) {
    if (bytes.empty()) return;
    size_t position = below(bytes.size());
    while (position != 0 && bytes[position - 1] >= 0x80) --position;
    MutableBytes rest = MutableBytes(bytes).subspan(position);
    const Number old = Number::take(rest);
    const size_t choice = below(4);
    const uint64_t near = choice == 0 ? old.value : choice == 1 ? below(20) : uint64_t{1} << below(64);
    Buffer number;
    number.put_uint(near + below(9) - 4);
    if (number.size() <= old.bytes.size()) return old.set(ByteReader(number.written()).get_uint());
    // A manifest's record is preceded by its length. The byte that holds it is guessed among the plausible ones.
    for (size_t back = 1; may_be_in_record && back <= std::min<size_t>(position, 100); ++back) {
      uint8_t& length = bytes[position - back];
      if (length < std::max<size_t>(back, 20) || length > 110 || below(3) == 0) continue;
      length = static_cast<uint8_t>(length + number.size() - old.bytes.size());
      break;
    }
    const auto after = bytes.erase(bytes.begin() + position, bytes.begin() + position + old.bytes.size());
    bytes.insert(after, number.written().begin(), number.written().end());
  }

  std::mt19937_64 random_;
  MutateBytes mutate_bytes_;
};

}  // namespace

Input mutate(Bytes input, unsigned seed, MutateBytes mutate_bytes) {
  Mutator mutator(seed, mutate_bytes);
  Pieces pieces = split(input);
  if (pieces.chunks.empty() || mutator.below(25) == 0) {
    Input bytes = copy_of(input);
    if (mutator.below(4) == 0) bytes.resize(mutator.below(bytes.size() + 1));
    mutator.change_bytes(bytes);
    return bytes;
  }
  mutator.change_chunks(pieces.chunks);
  return join(std::move(pieces));
}

Input cross(Bytes one, Bytes other, unsigned seed) {
  Mutator mutator(seed, nullptr);
  Pieces pieces = split(one);
  const std::vector<Piece> more = split(other).chunks;
  for (size_t count = 1 + mutator.below(3); count != 0 && !more.empty(); --count)
    mutator.insert(pieces.chunks, more[mutator.below(more.size())]);
  return join(std::move(pieces));
}

}  // namespace kymo::fuzz
