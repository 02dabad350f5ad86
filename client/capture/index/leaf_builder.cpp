#include "client/capture/index/leaf_builder.hpp"

#include "client/capture/index/zone_walk.hpp"

namespace kymo::capture {
namespace {

constexpr uint64_t kLeafEvents = 12'000;
constexpr uint64_t kDeepLeafEvents = 60'000;
constexpr uint64_t kEventsPerRow = 1'500;
constexpr size_t kLeafBlocks = 64;
constexpr uint64_t kLeafBytes = uint64_t{1} << 20U;
constexpr uint64_t kEventsPerStoredLevel = 4;
static_assert(kEventsPerStoredLevel * kMaxDepth + kMaxBlockEvents <= kMaxLeafEvents);

}  // namespace

/// The visitor for `walk_zones`. It holds the hot state in locals for the length of one block.
class LeafBuilder::Walker {
 public:
  using Opener = LabelId;

  Walker(LeafBuilder& leaf, uint32_t max_depth, std::span<const Symbol> palette = {})
      : leaf_(leaf),
        depth_(leaf.depth_),
        end_symbol_(static_cast<size_t>(std::ranges::find(palette, make_symbol(EventKind::end)) - palette.begin())) {
    if (leaf.frames_.size() <= max_depth) leaf.frames_.resize(max_depth + 1);
    frames_ = leaf.frames_.data();
  }
  ~Walker() { leaf_.depth_ = static_cast<uint32_t>(depth_); }
  Walker(const Walker&) = delete;
  Walker& operator=(const Walker&) = delete;

  Opener opener(LabelId label) {
    if (leaf_.dictionary_->is_overflow(label)) ++leaf_.lost_names_;
    return label;
  }

  /// The fast path, a loop that calls nothing. It handles a begin on a path that the leaf has, and the end of a zone
  /// that began in this leaf and lies in one bucket. Stops at any other event, and returns how many it has handled.
  template <typename Entry>
  [[gnu::noinline]] size_t run(const Entry* entries, const uint16_t* symbols, const uint16_t* end, const Nanos* times) {
    if (leaf_.frames_.size() > kMaxDrawnDepth) return 0;
    PathRow* const paths = leaf_.paths_.rows.data();
    const Frame* const entered = frames_ + leaf_.entered_depth_;
    const ZoneRowsBuilder::Cells cells = leaf_.rows_.cells();
    Frame* frame = frames_ + depth_;
    ptrdiff_t row = cells.stride * (static_cast<ptrdiff_t>(depth_) - 1) - cells.grid.first;
    const uint16_t* next = symbols;
    // The branch between begin and end is hard to predict, so it should not depend on a table look-up.
    for (const size_t end_symbol = end_symbol_; next != end; ++next) {
      const Nanos time = *times++;
      if (*next != end_symbol) {
        const Entry& entry = entries[*next];
        if (entry.kind != EventKind::begin) break;
        if (const uint64_t key = uint64_t{frame->path} << 32U | entry.opener; frame[1].key != key) {
          const uint32_t path = leaf_.paths_.find(frame->path, entry.opener);
          if (path == 0) break;
          frame[1].key = key;
          frame[1].path = path;
        }
        ++frame;
        row += cells.stride;
        frame->label = entry.opener;
        frame->begin = time;
        continue;
      }
      const int64_t bucket = time >> cells.grid.shift;
      if (frame == entered || frame->begin >> cells.grid.shift != bucket) break;
      const Nanos length = time - frame->begin;
      ZoneCell<Nanos>& cell = cells.first[row + bucket];
      cell.add(frame->label, length, length + 1);
      ++cell.begins;
      ++cell.ends;
      PathRow& path = paths[frame->path];
      path.add_finished(length);
      path.inclusive += length;
      --frame;
      row -= cells.stride;
    }
    depth_ = static_cast<size_t>(frame - frames_);
    return static_cast<size_t>(next - symbols);
  }

  [[gnu::always_inline]] void begin(Opener label, Nanos time) {
    const uint32_t parent = frames_[depth_].path;
    const uint64_t key = uint64_t{parent} << 32U | label;
    // Loops and recursion usually begin the same zone that last ended at this depth, so its path is cached in the
    // frame.
    Frame& frame = frames_[++depth_];
    if (std::exchange(frame.key, key) != key) frame.path = find_path(leaf_.paths_, parent, label);
    frame.label = label;
    frame.begin = time;
  }

  [[gnu::always_inline]] void end(Nanos time) {
    const Frame& frame = frames_[depth_];
    leaf_.paths_.rows[frame.path].add_finished(time - frame.begin);
    leave(time, true);
  }

  void cut(Nanos time) { close(time, 0); }

  void close(Nanos time, uint32_t kept_depth) {
    while (depth_ != 0) {
      if (depth_ > kept_depth) ++leaf_.paths_.rows[frames_[depth_].path].unfinished;
      leave(time, false);
    }
  }

  [[nodiscard]] uint32_t depth() const { return static_cast<uint32_t>(depth_); }
  LabelId& innermost_label() { return frames_[depth_].label; }

  [[gnu::noinline]] void detail(const DetailKey& key, EventKind kind, const Payload& payload) {
    leaf_.ref_.details |= NodeRef::kDetails | NodeRef::depth_bit(depth() - 1) | key.bit;
    if ((make_symbol(kind) & kHasText) == 0 || key.text != kTextKey) return;
    if (const std::optional<Attribute> named = attribute_in_text(payload.text))
      leaf_.ref_.details |= NodeRef::key_bit(named->key);
  }

  void amount(SiteId metric, int64_t value, Nanos /*time*/) {
    leaf_.ref_.details |= NodeRef::kAmounts;
    leaf_.paths_.add_amount(frames_[depth_].path, metric, value);
  }

 private:
  [[gnu::noinline]] static uint32_t find_path(PathTable& paths, uint32_t parent, LabelId label) {
    return paths.child(parent, label);
  }

  [[gnu::always_inline]] void leave(Nanos time, bool is_own_end) {
    const Frame& frame = frames_[depth_--];
    Nanos from = frame.begin;
    bool is_own_begin = true;
    if (depth_ < leaf_.entered_depth_) [[unlikely]] {
      leaf_.entered_depth_ = static_cast<uint32_t>(depth_);
      is_own_begin = depth_ >= leaf_.inherited_depth_ && from == leaf_.entered_at_;
      from = leaf_.entered_at_;
    }
    leaf_.paths_.rows[frame.path].inclusive += time - from;
    leaf_.rows_.add(static_cast<uint32_t>(depth_), frame.label, from, time, is_own_begin, is_own_end);
  }

  LeafBuilder& leaf_;
  size_t depth_;
  size_t end_symbol_;  // in the block's palette
  Frame* frames_ = nullptr;
};

LeafBuilder::LeafBuilder(Dictionary& dictionary, uint32_t stream, Nanos begin, const std::vector<OpenZone>& stack,
                         uint32_t inherited_depth)
    : dictionary_(&dictionary),
      entered_depth_(static_cast<uint32_t>(stack.size())),
      entered_at_(begin),
      inherited_depth_(inherited_depth) {
  ref_.begin = begin;
  ref_.min_depth = entered_depth_;
  node_.stream = stream;
  node_.stack = stack;
  node_.inherited_depth = inherited_depth;
  frames_.push_back({kNoLabel, 0, begin});
  Walker walker(*this, entered_depth_);
  for (const OpenZone& zone : stack) walker.begin(walker.opener(zone.label), zone.begin);
  lost_names_ = 0;
}

std::optional<LeafBuilder> LeafBuilder::part_for(Dictionary& dictionary, uint32_t stream, const Block& block) {
  if (!block.is_checkpoint() || block.times.empty() || block.max_depth == 0 || block.max_depth > kMaxDrawnDepth)
    return std::nullopt;
  const std::vector<OpenZone> stack = stack_of(block, stream, dictionary);
  LeafBuilder part(dictionary, stream, stack.empty() ? block.times.front() : block.header.start, stack,
                   block.header.start_depth);
  part.add(block, {});
  return part;
}

bool LeafBuilder::leads_to(const LeafBuilder& part) const {
  const std::vector<OpenZone>& stack = part.node_.stack;
  return std::equal(
      stack.begin(), stack.end(), frames_.begin() + 1, frames_.begin() + 1 + depth_,
      [](const OpenZone& zone, const Frame& frame) { return zone.label == frame.label && zone.begin == frame.begin; });
}

void LeafBuilder::absorb(const LeafBuilder& part) {
  Walker(*this, depth_).close(part.entered_at_, depth_);
  rows_.add(part.rows_);
  const std::vector<uint32_t> merged_paths = paths_.merge(part.paths_);
  depth_ = part.depth_;
  frames_.resize(std::max(frames_.size(), part.frames_.size()));
  for (uint32_t level = 1; level <= depth_; ++level) {
    const Frame& frame = part.frames_[level];
    frames_[level] = {frame.label, merged_paths[frame.path], frame.begin};
  }
  inherited_depth_ = entered_depth_ = part.entered_depth_;
  entered_at_ = part.entered_at_;
  ref_.details |= part.ref_.details;
  lost_names_ += part.lost_names_;
}

void LeafBuilder::add(const Block& block, Extent extent, const LeafBuilder* part) {
  node_.blocks.push_back(extent);
  events_ += block.header.events;
  bytes_ += extent.size;
  ref_.min_depth = std::min(ref_.min_depth, block.min_depth);
  rows_.cover(ref_.begin, block.header.end, block.max_depth);
  if (part != nullptr && leads_to(*part)) return absorb(*part);
  Walker walker(*this, block.max_depth, block.palette);
  walk_zones(block, node_.stream, *dictionary_, walker);
}

bool LeafBuilder::is_full() const {
  const uint64_t enough = std::clamp(kEventsPerRow * rows_.depth(), kLeafEvents, kDeepLeafEvents);
  const bool big = events_ >= enough || node_.blocks.size() >= kLeafBlocks || bytes_ >= kLeafBytes;
  return big && events_ >= kEventsPerStoredLevel * depth_;
}

void LeafBuilder::update(std::vector<OpenZone>& stack, uint32_t unchanged) const {
  stack.resize(unchanged);
  for (const Frame& frame : std::span(frames_).subspan(1 + unchanged, depth_ - unchanged))
    stack.push_back({frame.label, frame.begin});
}

LeafBuilder::Leaf LeafBuilder::finish(Nanos end, uint32_t kept_depth) {
  node_.kept_depth = std::min(kept_depth, depth_);
  ref_.end = end;
  ref_.min_depth = std::min(ref_.min_depth, node_.kept_depth);
  rows_.cover(ref_.begin, end, depth_);
  Walker(*this, depth_).close(end, node_.kept_depth);

  node_.rows = rows_.build();
  node_.table = paths_.by_name(*dictionary_);
  Leaf leaf{ref_, std::move(node_)};
  for (const NameRow& row : leaf.node.table) {
    leaf.ref.count += row.count();
    leaf.unfinished += row.unfinished;
  }
  leaf.node.keep_paths(paths_, leaf.ref.count);
  return leaf;
}

}  // namespace kymo::capture
