#include "client/formats/walk/track_reader.hpp"

#include "client/analysis/search/where_filter.hpp"

namespace kymo::formats {

uint32_t StackTable::add(uint32_t callers, NameId name) {
  const auto [entry, is_new] = frame_indices.try_emplace(uint64_t{callers} << 32U | name, frames.size());
  if (is_new) frames.push_back({callers, name});
  return entry->second;
}

TrackReader::TrackReader(TrackReadContext& reading, const Track& track, bool gives_samples)
    : read_context_(reading),
      thread_(track),
      gives_samples_(gives_samples),
      is_narrowed_(!track.traits().is_exported_as_spans && track.kind != TrackKind::state) {
  wait_for(track.roots);
}

void TrackReader::wait_for(const std::vector<NodeRef>& refs) {
  std::copy_if(refs.rbegin(), refs.rend(), std::back_inserter(waiting_), [&](const NodeRef& ref) {
    return ref.end >= read_context_.range.from && ref.begin < read_context_.range.to;
  });
}

void TrackReader::pop() {
  if (++next_ < items_.size()) return;
  items_ = std::vector<Item>();
  next_ = 0;
  read_context_.held_bytes -= std::exchange(bytes_, 0);
}

bool TrackReader::is_full() const {
  constexpr size_t kFewestItems = 128;
  return items_.size() >= kFewestItems && read_context_.held_bytes > read_context_.most_bytes;
}

void TrackReader::keep(Item item) {
  size_t bytes = sizeof item;
  for (const ZoneDetail& detail : item.details) bytes += sizeof detail + detail.text.size();
  bytes_ += bytes;
  read_context_.held_bytes += bytes;
  items_.push_back(std::move(item));
}

void TrackReader::read() {
  const Scope& scope = read_context_.scope;
  const NodeRef ref = waiting_.back();
  const auto node = read_context_.reader.zone_node(ref);
  const bool lacks_function = is_narrowed_ && scope.function && !scope.call && !may_have(*node, *scope.function);
  if (lacks_function || ref.level != 0) {
    waiting_.pop_back();
    if (lacks_function) closes_ = 0;
    if (!lacks_function) wait_for(node->children);
    return;
  }
  if (is_narrowed_ && scope.has_gates() && gates_ == nullptr)
    gates_ = std::make_unique<Gates>(read_context_.reader, read_context_.snapshot, thread_, scope,
                                     read_context_.gate_tracks, Gates::Where::by_zone);
  const ZoneLeaf leaf = read_context_.reader.zones_once(ref);
  if (!(gives_samples_ ? read_samples(leaf) : read_zones(ref, leaf))) return;
  waiting_.pop_back();
  taken_ = 0;
  // A damaged leaf reads as an empty one, and the zones that were open across it begin afresh.
  is_first_leaf_ = leaf.rows.empty();
  if (!has_more()) gates_.reset();
}

/// Whether the zone is in the scope by itself, and not just as a callee.
bool TrackReader::is_inside(uint32_t depth, const Zone& zone) const {
  const Scope& scope = read_context_.scope;
  if (!is_narrowed_ || (!scope.call && !scope.function)) return true;
  const Dictionary& dictionary = read_context_.reader.dictionary();
  const NameId name = dictionary.label(zone.label).name;
  if (!scope.call) return name == *scope.function;
  return depth == scope.call->depth && zone.begin == scope.call->begin &&
         name == dictionary.label(scope.call->label).name &&
         (zone.continues || scope.call->unfinished || zone.end == scope.call->end);
}

void TrackReader::add_detail(Item& item, const ZoneDetail& detail) {
  if (item.details.size() < kMostDetails) return item.details.push_back(detail);
  read_context_.has_cut_details = true;
}

/// Finds the ends and later details of the zones that are `open` at the end of the leaf `after`, from the depth
/// `outermost` inwards. The first `depth` of them have not ended yet.
void TrackReader::follow(const std::vector<NodeRef>& refs, const NodeRef& after, std::vector<Item>& open,
                         uint32_t outermost, uint32_t& depth) {
  for (const NodeRef& ref : refs) {
    if (depth <= outermost) return;
    const bool may_hold_them = ref.min_depth < depth || ref.may_describe(depth - 1);
    if (ref.extent.offset <= after.extent.offset || !may_hold_them) continue;
    if (ref.level != 0) {
      follow(read_context_.reader.zone_node(ref)->children, after, open, outermost, depth);
      continue;
    }
    const ZoneLeaf leaf = read_context_.reader.zones_once(ref);
    for (const ZoneDetail& detail : leaf.details) {
      if (detail.index == 0 && detail.depth >= outermost && detail.depth < depth)
        add_detail(open[detail.depth], detail);
    }
    for (; depth > outermost; --depth) {
      Item& item = open[depth - 1];
      item.end = ref.begin;
      if (depth > leaf.rows.size()) continue;
      const Zone& zone = leaf.rows[depth - 1][0];
      if (zone.continues) break;
      item.end = zone.end;
      item.is_unfinished = zone.unfinished;
    }
  }
}

/// Returns whether it has come to the leaf's end.
bool TrackReader::read_zones(const NodeRef& ref, const ZoneLeaf& leaf) {
  const Range range = read_context_.range;
  const auto is_new = [&](const Zone& zone) { return !zone.inherited || is_first_leaf_; };
  std::unordered_map<uint64_t, std::vector<const ZoneDetail*>> details;
  for (const ZoneDetail& detail : leaf.details)
    details[uint64_t{detail.depth} << 32U | detail.index].push_back(&detail);

  std::vector<Item> open;
  const auto follow_from = [&](uint32_t outermost) {
    for (size_t depth = 0; depth < leaf.rows.size() && leaf.rows[depth].back().continues; ++depth)
      open.push_back({.end = thread_.roots.back().end, .is_unfinished = true});
    auto depth = static_cast<uint32_t>(open.size());
    follow(thread_.roots, ref, open, outermost, depth);
  };
  const auto take = [&](uint32_t depth, uint32_t index) {
    const Zone& zone = leaf.rows[depth][index];
    if (zone.continues && open.empty()) follow_from(depth);
    const Nanos end = zone.continues ? open[depth].end : zone.end;
    if (!range.overlaps(zone.begin, end) || (gates_ != nullptr && !gates_->counts(zone.begin, end, range))) return;
    if (gates_ != nullptr && !gates_->keeps_sample(zone.label)) return;
    // A zone that began before the capture, or in a gap, counts from where it is first seen.
    const Nanos begin = std::max(zone.begin, ref.begin);
    read_context_.has_cut_zones |= begin < range.from || end > range.to;
    Item item{std::max(begin, range.from),
              std::min(end, range.to),
              zone.label,
              depth,
              std::exchange(closes_, UINT32_MAX),
              zone.continues ? open[depth].is_unfinished : zone.unfinished};
    if (const auto found = details.find(uint64_t{depth} << 32U | index); found != details.end()) {
      for (const ZoneDetail* detail : found->second) add_detail(item, *detail);
    }
    if (zone.continues) {
      for (const ZoneDetail& detail : open[depth].details) add_detail(item, detail);
    }
    keep(std::move(item));
  };

  const ForZones<bool> inside = read_context_.gate_tracks.where(read_context_.reader)
                                    .inside(read_context_.reader, thread_, ref, leaf,
                                            [&](uint32_t depth, const Zone& zone) { return is_inside(depth, zone); });
  std::vector<uint32_t> next(leaf.rows.size());
  size_t seen = 0;
  for (uint32_t depth = 0;;) {
    if (depth == next.size() || next[depth] == leaf.rows[depth].size() ||
        (depth != 0 && leaf.rows[depth][next[depth]].parent + 1U != next[depth - 1])) {
      if (depth-- == 0) return true;
      continue;
    }
    const uint32_t index = next[depth]++;
    const Zone& zone = leaf.rows[depth][index];
    if (seen++ >= taken_ && is_new(zone)) {
      if (is_full()) return false;
      taken_ = seen;
      closes_ = std::min(closes_, depth);
      if (inside[depth][index]) take(depth, index);
    }
    ++depth;
  }
}

/// Returns whether it has come to the leaf's end.
bool TrackReader::read_samples(const ZoneLeaf& leaf) {
  const Dictionary& dictionary = read_context_.reader.dictionary();
  std::vector<std::vector<uint32_t>> stacks(leaf.rows.size());
  for (uint32_t depth = 0; depth < leaf.rows.size(); ++depth) {
    for (const Zone& zone : leaf.rows[depth]) {
      const uint32_t callers = depth != 0 ? stacks[depth - 1][zone.parent] : 0;
      const bool is_wanted = zone.end >= read_context_.range.from && zone.begin < read_context_.range.to &&
                             (callers != 0 || is_inside(depth, zone));
      stacks[depth].push_back(is_wanted ? read_context_.stacks.add(callers, dictionary.label(zone.label).name) : 0);
    }
  }
  // An imported sample's labels are on its outermost frame.
  std::map<uint32_t, std::vector<ZoneDetail>> labels;
  if (!open_labels_.empty()) labels[0] = open_labels_;
  for (const ZoneDetail& detail : leaf.details) {
    if (detail.depth == 0 && !detail.is_plain()) labels[detail.index].push_back(detail);
  }
  for (; taken_ < leaf.amounts.size(); ++taken_) {
    const ZoneAmount& amount = leaf.amounts[taken_];
    const std::string& metric = dictionary.text(dictionary.site(amount.metric).name);
    const uint32_t stack = stacks[amount.depth][amount.index];
    if (stack == 0 || (metric != kSamplesMetric && metric != kWeightMetric) ||
        !read_context_.range.overlaps(amount.time, amount.time) || (gates_ != nullptr && !gates_->is_open(amount.time)))
      continue;
    if (gates_ != nullptr && !gates_->keeps_sample(leaf.rows[amount.depth][amount.index].label)) continue;
    // A sample is stored as its count, followed by its weight.
    if (metric == kSamplesMetric || items_.empty() || items_.back().stack != stack ||
        items_.back().begin != amount.time) {
      if (!items_.empty()) items_.back().end = std::min(items_.back().end, amount.time);
      if (is_full()) return false;
      const Zone& zone = leaf.rows[amount.depth][amount.index];
      Item item{.begin = amount.time, .end = zone.end, .label = zone.label, .stack = stack};
      uint32_t outermost = amount.index;
      for (uint32_t depth = amount.depth; depth != 0 && !labels.empty(); --depth)
        outermost = leaf.rows[depth][outermost].parent;
      if (const auto found = labels.find(outermost); found != labels.end()) item.details = found->second;
      keep(std::move(item));
    }
    add_to(metric == kSamplesMetric ? items_.back().count : items_.back().weight, amount.value);
  }
  open_labels_.clear();
  if (!leaf.rows.empty() && leaf.rows[0].back().continues)
    open_labels_ = labels[static_cast<uint32_t>(leaf.rows[0].size() - 1)];
  return true;
}

}  // namespace kymo::formats
