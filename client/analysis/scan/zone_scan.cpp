#include "client/analysis/scan/zone_scan.hpp"

#include "client/analysis/cut_window.hpp"
#include "client/analysis/search/where_filter.hpp"

namespace kymo::analysis {

void LeafScan::start(ScanRequest request) {
  pool_.reset();
  request_ = std::move(request);
  // Not `clipped`: a zone may touch both ranges although they do not meet.
  request_.range = {std::max(request_.range.from, context_.range().from),
                    std::min(request_.range.to, context_.range().to)};
  if (request_.range.to < request_.range.from) std::swap(request_.range.from, request_.range.to);
  next_track_ = leaves_ = 0;
  waiting_.clear();
  decoded_.clear();
}

void LeafScan::wait_for(const std::vector<NodeRef>& refs, TrackIndex track, uint64_t first_id) {
  const auto size = std::ssize(waiting_);
  for (const NodeRef& ref : refs) {
    // A zone may have begun before its first leaf: in a gap, or before the capture.
    const bool is_first_after =
        ref.begin > track_range_.to && first_id == context_.first_id_of(track) && &ref == refs.data();
    if (ref.end >= track_range_.from && (ref.begin <= track_range_.to || is_first_after))
      waiting_.push_back({ref, track, first_id});
    first_id += ref.count;
  }
  std::reverse(waiting_.begin() + size, waiting_.end());
}

bool LeafScan::wants(const Pending& node) {
  const Scope& scope = context_.scope;
  const bool is_filtered = context_.where().applies_to(context_.track(node.track));
  const bool is_inner = request_.wants_node && track_range_.from < node.ref.begin && node.ref.end < track_range_.to;
  if (!is_filtered && !is_inner && (!scope.function || scope.call)) return true;
  const auto contents = context_.reader().zone_node(node.ref);
  if (scope.function && !scope.call && !may_have(*contents, *scope.function)) return false;
  return (!is_filtered || context_.where().may_be_in(*contents)) &&
         (!is_inner || request_.wants_node(node.ref, *contents));
}

std::optional<LeafScan::Pending> LeafScan::find_leaf() {
  for (;;) {
    if (waiting_.empty()) {
      if (next_track_ == request_.tracks.size()) return std::nullopt;
      const TrackIndex index = request_.tracks[next_track_++];
      const Track& track = context_.track(index);
      // The spans that found no row are stored at their ends.
      const bool is_late = track.kind == TrackKind::spans && context_.dictionary().text(track.unit) == kOverflowUnit;
      track_range_ = {request_.range.from, is_late ? kEndOfTime : request_.range.to};
      if (context_.where().may_be_on(track)) wait_for(track.roots, index, context_.first_id_of(index));
      continue;
    }
    const Pending node = std::move(waiting_.back());
    waiting_.pop_back();
    if (!wants(node)) continue;
    if (node.ref.level == 0) return node;
    wait_for(context_.reader().zone_node(node.ref)->children, node.track, node.first_id);
  }
}

std::shared_ptr<LeafZones> LeafScan::next() {
  // A look-up in a join reads a leaf or two, and should not start threads for that.
  constexpr size_t kLeavesBeforeWorkers = 4;
  constexpr unsigned kMostWorkers = 3;
  if (++leaves_ == kLeavesBeforeWorkers)
    pool_ = std::make_unique<OrderedWorkPool>(std::min(workers_for_reading(), kMostWorkers));
  while (decoded_.empty()) {
    const std::optional<Pending> leaf = find_leaf();
    if (!leaf) {
      if (pool_ != nullptr) pool_->finish();
      if (!decoded_.empty()) break;
      if (level_) context_.open_scans = *std::exchange(level_, std::nullopt);
      return nullptr;
    }
    if (pool_ == nullptr) {
      decoded_.push_back(*leaf);
    } else {
      pool_->add([reader = context_.reader(), ref = leaf->ref]() mutable { reader.zones(ref); },
                 [this, leaf] { decoded_.push_back(*leaf); });
    }
  }
  const Pending leaf = std::move(decoded_.front());
  decoded_.pop_front();

  if (!level_) level_ = context_.open_scans++;
  std::optional<double> done;
  if (level_ == 0) {
    const Range range = clipped(request_.range, {context_.snapshot.begin, context_.snapshot.end});
    const double within =
        static_cast<double>(range.overlap(range.from, leaf.ref.begin)) / static_cast<double>(range.to - range.from + 1);
    done = std::max(static_cast<double>(next_track_) - 1 + within, 0.0) / static_cast<double>(request_.tracks.size());
  }
  return context_.go_on(done) ? context_.leaf(leaf.track, leaf.ref, leaf.first_id) : nullptr;
}

void ZoneScan::start(ScanRequest request) {
  leaves_.start(std::move(request));
  leaf_ = nullptr;
  walk_ = {};
}

bool ZoneScan::next_leaf() {
  const std::shared_ptr<LeafZones> previous = std::exchange(leaf_, leaves_.next());
  if (leaf_ == nullptr) return false;
  carried_.clear();
  if (previous != nullptr && previous->track == leaf_->track) {
    for (const std::vector<Zone>& row : previous->leaf->rows) {
      if (row.empty() || !row.back().continues) break;
      carried_.push_back(row.back().begin);
    }
  }
  zone.zones = leaf_.get();
  // A zone that reaches the range only in a later leaf ends here at the leaf's end, which the range touches.
  walk_.start(*leaf_->leaf, leaves_.range());
  return true;
}

void AmountScan::start(ScanRequest request) {
  leaves_.start(std::move(request));
  leaf_ = nullptr;
}

std::optional<size_t> AmountScan::slot_of(SiteId metric) {
  const auto [entry, is_new] = slots_.try_emplace(metric);
  if (!is_new) return entry->second;
  const std::string& name = context_.dictionary().text(context_.dictionary().site(metric).name);
  if (name == kSamplesMetric || name.ends_with(kBytesMetric)) entry->second = 0;
  if (name == kWeightMetric || name.ends_with(kBlocksMetric)) entry->second = 1;
  if (name.ends_with(kFreedBytesMetric)) entry->second = freed_bytes;
  if (name.ends_with(kFreedBlocksMetric)) entry->second = freed_blocks;
  return entry->second;
}

bool AmountScan::next() {
  const Range range = leaves_.range();
  for (;;) {
    if (leaf_ == nullptr || next_ == leaf_->leaf->amounts.size() || leaf_->leaf->amounts[next_].time > range.to) {
      if ((leaf_ = leaves_.next()) == nullptr) return false;
      const std::vector<ZoneAmount>& all = leaf_->leaf->amounts;
      next_ = static_cast<size_t>(std::ranges::lower_bound(all, range.from, {}, &ZoneAmount::time) - all.begin());
      continue;
    }
    const std::vector<ZoneAmount>& amounts = leaf_->leaf->amounts;
    const ZoneAmount& first = amounts[next_];
    values = {};
    bool has_any = false;
    for (; next_ < amounts.size(); ++next_) {
      const ZoneAmount& amount = amounts[next_];
      const std::optional<size_t> slot = slot_of(amount.metric);
      if (amount.time != first.time || amount.depth != first.depth || amount.index != first.index ||
          (has_any && slot == 0))
        break;
      if (slot) add_to(values[*slot], amount.value);
      has_any |= slot.has_value();
    }
    zone = {leaf_.get(), {first.depth, first.index}};
    time = first.time;
    if (!has_any || !context_.range().overlaps(time, time) || !context_.is_inside(zone)) continue;
    Gates& gates = context_.gates_of(leaf_->track);
    if (gates.is_open(time) && gates.keeps_sample(zone.part().label)) return true;
  }
}

}  // namespace kymo::analysis
