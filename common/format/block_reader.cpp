#include "common/format/block_reader.hpp"

#include <algorithm>

#include "common/base/buffer.hpp"
#include "common/format/planes.hpp"

namespace kymo {
namespace {

/// Writes the time after each 32-bit step to `times`, and returns the sum of the steps.
uint64_t add_up_long(const std::vector<uint32_t>& steps, Nanos start, std::vector<Nanos>& times) {
  Nanos time = start;
  Nanos* __restrict to = times.data();
#pragma GCC unroll 4
  for (const uint32_t step : steps) *to++ = time += step;
  return static_cast<uint64_t>(time - start);
}

/// Follows the depth through eight stretches of the events at once, one in each lane of a vector. Returns the few
/// events that are left.
std::span<const uint16_t> follow_in_lanes(std::span<const uint16_t> symbols, const int8_t* steps, int64_t& depth,
                                          int64_t& least, int64_t& most) {
  using Lanes = int16_t __attribute__((vector_size(16)));
  constexpr size_t kLanes = sizeof(Lanes) / sizeof(int16_t);
  const size_t length = symbols.size() / kLanes;
  Lanes sums{};
  Lanes lows{};
  Lanes highs{};
  for (const uint16_t* next = symbols.data(); next != symbols.data() + length; ++next) {
    Lanes step{};
    for (size_t lane = 0; lane < kLanes; ++lane) step[lane] = int16_t{steps[next[lane * length]]};
    sums += step;
    lows = sums < lows ? sums : lows;
    highs = sums > highs ? sums : highs;
  }
  for (size_t lane = 0; lane < kLanes; ++lane) {
    least = std::min(least, depth + lows[lane]);
    most = std::max(most, depth + highs[lane]);
    depth += sums[lane];
  }
  return symbols.subspan(kLanes * length);
}

bool describes_zone(EventKind kind) {
  return kind == EventKind::position || kind == EventKind::zone_color || kind == EventKind::zone_amount ||
         kind == EventKind::zone_name || is_detail(kind);
}

}  // namespace

/// Reads `planes` byte planes, least significant first, into one value per event. `sparse` has a bit for each plane.
template <typename T>
bool Block::get_planes(ByteReader& in, unsigned planes, uint32_t sparse, std::vector<T>& values) {
  const size_t count = header.events;
  if (planes == 0) values.assign(count, 0);
  for (unsigned plane = 0; plane < planes; ++plane) {
    const bool is_sparse = (sparse >> plane & 1U) != 0;
    if (is_sparse) {
      plane_.resize(count);
      get_sparse_plane(in, plane_);
    }
    const uint8_t* __restrict from = is_sparse ? plane_.data() : in.get_bytes(count).data();
    if (!in.ok()) return false;
    if (plane == 0) {
      values.assign(from, from + count);
      continue;
    }
    T* __restrict to = values.data();
    for (size_t index = 0; index < count; ++index) to[index] |= static_cast<T>(uint64_t{from[index]} << (8 * plane));
  }
  return true;
}

bool Block::decode(Bytes body) {
  max_depth = late_names = 0;
  ByteReader outer(body);
  header = BlockHeader::read(outer);
  if (!outer.ok() || header.end < header.start || !unpack(outer.rest(), kMaxStreamChunkBytes, unpacked_)) return false;
  ByteReader in(unpacked_);
  if (!read_checkpoint(as_bytes(in.get_text())) || !read_symbols(in) || !read_times(in) ||
      !read_payloads_and_nesting(in))
    return false;
  if (std::ranges::count(palette, EventKind::zone_name, plain_kind_of) != 0) apply_zone_names();
  return true;
}

bool Block::read_checkpoint(Bytes bytes) {
  stack.clear();
  if (!is_checkpoint()) return true;
  ByteReader in(bytes);
  system_thread = in.get_uint32();
  thread_name = in.get_text();
  while (in.ok() && stack.size() < header.start_depth) {
    const Nanos previous = stack.empty() ? 0 : stack.back().begin;
    const StackRecord record = StackRecord::read(in, previous);
    if (record.begin > header.start || (!stack.empty() && record.begin < previous)) return false;
    stack.push_back(record);
  }
  return in.ok();
}

bool Block::read_symbols(ByteReader& in) {
  palette.resize(in.get_uint32(header.events));
  for (Symbol& symbol : palette) symbol = in.get_uint32();
  if (!get_planes(in, palette.size() > 256 ? 2 : 1, header.flags / kBlockSparseSymbols % 2, symbols)) return false;
  // Checks that every index is within the palette, in the form that the compiler makes fastest.
  const auto last = static_cast<uint16_t>(palette.size() - 1);
  uint16_t excess = 0;
  for (const uint16_t index : symbols) excess |= static_cast<uint16_t>(index > last ? index - last : 0);
  return symbols.empty() || (excess == 0 && !palette.empty());
}

bool Block::read_times(ByteReader& in) {
  const uint32_t planes = in.get_uint32(sizeof(Nanos));
  const uint32_t sparse = header.flags / kBlockSparseTimes;
  auto left = static_cast<uint64_t>(header.end - header.start);
  times.resize(header.events);
  // Short steps are put together faster, and their sum cannot overflow.
  if (planes <= sizeof(uint16_t))
    return get_planes(in, planes, sparse, short_steps_) && add_up(short_steps_, header.start, times.data()) == left;
  if (planes <= sizeof(uint32_t))
    return get_planes(in, planes, sparse, steps_) && add_up_long(steps_, header.start, times) == left;
  if (!get_planes(in, planes, sparse, times)) return false;
  const Nanos end = header.end;
  for (Nanos& time : times) {
    if (static_cast<uint64_t>(time) > left) return false;
    left -= static_cast<uint64_t>(time);
    time = end - static_cast<Nanos>(left);
  }
  return left == 0;
}

std::string_view Block::get_repeatable(ByteReader& in) {
  const uint32_t code = in.get_uint32();
  if (code % 2 == 0) return texts_.emplace_back(as_text(in.get_bytes(code / 2)));
  if (code / 2 < texts_.size() && texts_[code / 2].size() <= kMaxRepeatedBytes) return texts_[code / 2];
  in.fail();
  return {};
}

bool Block::read_payloads_and_nesting(ByteReader& in) {
  payloads.clear();
  texts_.clear();
  last_numbers_.assign(palette.size(), 0);
  int64_t depth = header.start_depth;
  int64_t least = depth;
  int64_t most = depth;
  uint64_t address = 0;
  constexpr int8_t kOther = 2;
  depth_steps_.clear();
  attributes_.clear();
  for (const Symbol symbol : palette) {
    const EventKind kind = kind_of(symbol);
    attributes_.emplace_back(is_attribute(kind) ? as_bytes(in.get_text()) : Bytes());
    depth_steps_.push_back(static_cast<int8_t>(kind == EventKind::begin  ? 1
                                               : kind == EventKind::end  ? -1
                                               : kind > EventKind::frame ? kOther
                                                                         : 0));
  }
  const int8_t* const steps = depth_steps_.data();
  std::span<const uint16_t> rest = symbols;
  if (std::find(depth_steps_.begin(), depth_steps_.end(), kOther) == depth_steps_.end())
    rest = follow_in_lanes(rest, steps, depth, least, most);
  for (const uint16_t index : rest) {
    if (steps[index] != kOther) [[likely]] {
      depth += steps[index];
    } else {
      const Symbol symbol = palette[index];
      const EventKind kind = kind_of(symbol);
      if (kind == EventKind::begin_named) ++depth;
      if (kind == EventKind::cut) depth = 0;
      if (describes_zone(kind) && depth == 0) return false;
      if (has_payload(symbol)) {
        Payload& payload = payloads.emplace_back();
        ByteReader& column = is_attribute(kind) ? attributes_[index] : in;
        if ((symbol & kHasNumber) != 0) payload.number = column.get_int();
        if (has_address(symbol))
          payload.number = static_cast<int64_t>(address += static_cast<uint64_t>(payload.number));
        if (is_stepped(symbol))
          payload.number = static_cast<int64_t>(last_numbers_[index] += static_cast<uint64_t>(payload.number));
        if ((symbol & kHasText) != 0) payload.text = may_repeat(symbol) ? get_repeatable(column) : column.get_text();
      }
    }
    least = std::min(least, depth);
    most = std::max(most, depth);
  }
  min_depth = static_cast<uint32_t>(least);
  max_depth = static_cast<uint32_t>(most);
  return in.ok() && std::ranges::all_of(attributes_, [](const ByteReader& column) { return column.ok(); }) &&
         least >= 0 && most <= kMaxDepth;
}

}  // namespace kymo
