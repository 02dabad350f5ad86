#include "client/capture/index/track_indexer.hpp"

#include "client/capture/index/zone_walk.hpp"

namespace kymo::capture {
namespace {

bool is_about_zones(Symbol symbol) {
  switch (kind_of(symbol)) {
    case EventKind::begin:
    case EventKind::begin_named:
    case EventKind::end:
    case EventKind::cut:
    case EventKind::position:
    case EventKind::zone_color:
    case EventKind::zone_amount: return true;
    default: return is_detail(kind_of(symbol));
  }
}

uint32_t depth_of(const std::vector<OpenZone>& stack) {
  return static_cast<uint32_t>(stack.size());
}

}  // namespace

TrackIndexer::TrackIndexer(Store& store, Dictionary& dictionary, Track track)
    : store_(&store), dictionary_(&dictionary), track_(std::move(track)) {
  if (!track_.stack.empty()) open_leaf(track_.time, depth_of(track_.stack));
}

TrackIndexer::Outcome TrackIndexer::add(const Block& block, Extent extent, const LeafBuilder* part,
                                        const Origin& origin) {
  const BlockHeader& header = block.header;
  const bool is_first = track_.time == kStartOfTime;
  Outcome outcome;
  if (header.start < track_.time) return outcome;
  if (is_first || header.sequence != track_.next_sequence || header.start_depth != track_.stack.size()) {
    if (!block.is_checkpoint()) return outcome;
    // Time is skipped on purpose outside a cut's window, and between spans that found no row. Nothing is lost there.
    const bool is_planned =
        header.start <= origin.window_from || track_.time >= origin.window_to || track_.kind == TrackKind::spans;
    if (is_first) {
      track_.joined_late = header.sequence != 0;
    } else if (!is_planned) {
      note_resume(header.start);
      outcome.gap_begin = track_.time;
      outcome.gap_length = header.start - track_.time;
    }
    resume_at_checkpoint(block);
  }
  outcome.used = true;
  view_.reset();
  if (block.is_checkpoint() && track_.kind == TrackKind::zones) {
    if (is_first) track_.start = header.start;
    track_.system_id = block.system_thread;
    track_.is_of_handlers = (header.flags & kBlockOfHandlers) != 0;
    track_.name = block.thread_name.substr(0, kMaxTextBytes);
  }
  track_.next_sequence = header.sequence + 1;
  track_.time = header.end;
  track_.first_seen = std::min(track_.first_seen, header.start);
  track_.end = (header.flags & kBlockThreadEnded) != 0 ? header.end : kEndOfTime;
  track_.may_have_lost_events = false;
  track_.depth = std::max(track_.depth, block.max_depth);

  const auto matters = [&](Symbol symbol) {
    return is_about_zones(symbol) || (has_amounts(kind_of(symbol)) && header.start_depth != 0);
  };
  if (std::any_of(block.palette.begin(), block.palette.end(), matters)) {
    if (leaf_ == nullptr) open_leaf(block.times.front(), 0);
    const uint64_t lost_before = leaf_->zones_with_lost_names();
    leaf_->add(block, extent, part);
    outcome.lost_names = leaf_->zones_with_lost_names() - lost_before;
    // The innermost zone that has stayed open may have a new colour.
    leaf_->update(track_.stack, std::max(block.min_depth, 1U) - 1);
    if (leaf_->is_full()) seal();
  }
  if ((header.flags & kBlockThreadEnded) != 0 && track_.stack.empty()) close(header.end);
  return outcome;
}

/// Zones that are open on both sides of a gap continue. The other zones that were open before the gap are unfinished.
void TrackIndexer::resume_at_checkpoint(const Block& block) {
  std::vector<OpenZone> stack = stack_of(block, track_.stream, *dictionary_);
  const auto same = [&](const OpenZone& before, const OpenZone& after) {
    return before.begin == after.begin && dictionary_->label(before.label).name == dictionary_->label(after.label).name;
  };
  const auto kept = static_cast<uint32_t>(
      std::mismatch(track_.stack.begin(), track_.stack.end(), stack.begin(), stack.end(), same).second - stack.begin());
  write_leaf(track_.time, kept);
  track_.stack = std::move(stack);
  if (!track_.stack.empty()) open_leaf(block.header.start, kept);
}

void TrackIndexer::note_possible_loss() {
  // A state keeps the last value that is known, as a counter does.
  track_.may_have_lost_events = !track_.traits().has_values;
}

void TrackIndexer::open_leaf(Nanos begin, uint32_t inherited_depth) {
  leaf_ = std::make_unique<LeafBuilder>(*dictionary_, track_.stream, begin, track_.stack, inherited_depth);
}

WriteParent TrackIndexer::parent_writer() const {
  return [store = store_, dictionary = dictionary_](const NodeRef& parent, const std::vector<NodeRef>& children) {
    return write_zone_parent(*store, *dictionary, parent, children);
  };
}

void TrackIndexer::write_leaf(Nanos end, uint32_t kept_depth) {
  if (leaf_ == nullptr) return;
  LeafBuilder::Leaf leaf = leaf_->finish(end, kept_depth);
  leaf_.reset();
  view_.reset();
  leaf.ref.extent = leaf.node.write(*store_);
  track_.zones += leaf.ref.count;
  track_.unfinished_zones += leaf.unfinished;
  add_leaf(track_.roots, leaf.ref, parent_writer());
}

void TrackIndexer::seal() {
  if (leaf_ == nullptr) return;
  write_leaf(track_.time, depth_of(track_.stack));
  if (!track_.stack.empty()) open_leaf(track_.time, depth_of(track_.stack));
}

Nanos TrackIndexer::end_for(Nanos stream_end) const {
  return track_.stack.empty() || track_.may_have_lost_events ? track_.time : std::max(track_.time, stream_end);
}

void TrackIndexer::close(Nanos stream_end) {
  track_.time = end_for(stream_end);
  write_leaf(track_.time, 0);
  track_.stack = std::vector<OpenZone>();
  if (track_.roots.size() > 1) view_.reset();
  close_tree(track_.roots, parent_writer());
}

std::shared_ptr<const Track> TrackIndexer::view(Nanos stream_end) {
  const Nanos end = end_for(stream_end);
  if (view_ != nullptr && view_end_ == end) return view_;
  auto view = std::make_shared<Track>(track_);
  if (leaf_ != nullptr) {
    LeafBuilder::Leaf leaf = LeafBuilder(*leaf_).finish(end, 0);
    view->zones += leaf.ref.count;
    view->unfinished_zones += leaf.unfinished;
    leaf.ref.make_resident(std::make_shared<const ZoneNode>(std::move(leaf.node)));
    view->roots.push_back(leaf.ref);
  }
  view_end_ = end;
  return view_ = view;
}

}  // namespace kymo::capture
