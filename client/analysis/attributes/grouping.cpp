#include "client/analysis/attributes/grouping.hpp"

#include <cmath>

#include "client/analysis/attributes/group_rows.hpp"
#include "client/analysis/cut_window.hpp"
#include "client/analysis/scan/zone_scan.hpp"
#include "client/analysis/waits/queue_time.hpp"
#include "client/analysis/zones/percentiles.hpp"

namespace kymo::analysis {
namespace {

/// Adds up zones as `visit_paths` does: time goes to a row leaf by leaf, and a zone is counted once, with its whole
/// length.
class ZoneGrouper {
 public:
  ZoneGrouper(ScanContext& context, const GroupRequest& request, GroupRows& groups)
      : context_(context), request_(request), groups_(groups), scan_(context) {
    for (const Key& key : request.keys) {
      if (key.kind == Key::Kind::attribute)
        key_bits_ |= key.is_indexed() ? NodeRef::key_bit(key.attribute) : UINT64_MAX;
    }
    if (request.measured) key_bits_ = NodeRef::key_bit(*request.measured);
  }

  bool run(const OnProgress& on_progress) {
    if (!pass(on_progress)) return false;
    // A name is known to have the attribute only once a zone with it has come. Those before it need a row too.
    if (std::ranges::any_of(names_, [](uint8_t flags) { return flags == (kHasRows | kWasLeftOut); })) {
      groups_.clear();
      percentiles_.clear();
      kept_ = 0;
      if (!pass(on_progress)) return false;
    }
    for (is_first_pass_ = false; !finish_pass();) {
      if (!pass(on_progress)) return false;
    }
    return true;
  }

 private:
  // The flags of a name.
  static constexpr uint8_t kHasRows = 1;
  static constexpr uint8_t kWasLeftOut = 2;
  static constexpr unsigned kLeadingBits = 8;

  uint8_t& flags_of(NameId name) {
    if (name >= names_.size()) names_.resize(name + 1);
    return names_[name];
  }

  bool wants_node(const NodeRef& ref, const ZoneNode& node) {
    if (request_.function) return may_have(node, *request_.function);
    if (!groups_.needs_attributes || key_bits_ == UINT64_MAX || (ref.details & key_bits_) != 0 || !node.has_table)
      return true;
    if (std::ranges::any_of(node.table, [&](const NameRow& row) { return (flags_of(row.name) & kHasRows) != 0; }))
      return true;
    for (const NameRow& row : node.table) flags_of(row.name) |= kWasLeftOut;
    return false;
  }

  bool pass(const OnProgress& on_progress) {
    const double from = 1 - std::pow(0.5, passes_++);
    context_.restart(part_of(on_progress, from, (from + 1) / 2));
    scan_.start({context_.scope.tracks, {}, [this](const NodeRef& ref, const ZoneNode& node) {
                   return wants_node(ref, node);
                 }});
    leaf_ = nullptr;
    while (scan_.next_part()) {
      if (scan_.zone.zones != leaf_ || scan_.zone.zones->ref.extent.offset != leaf_offset_) enter_leaf();
      take(scan_.zone);
    }
    leave_to(0);
    return !context_.is_cancelled();
  }

  void enter_leaf() {
    leaf_ = scan_.zone.zones;
    leaf_offset_ = leaf_->ref.extent.offset;
    const Track& track = context_.track(leaf_->track);
    const Stream& stream = context_.snapshot.streams[track.stream];
    gates_ = &context_.gates_of(leaf_->track);
    measurable_ = gates_->empty() ? Range() : context_.scope.within ? window_of(stream) : context_of(stream);
    is_stored_at_end_ = context_.dictionary().text(track.unit) == kOverflowUnit;
    queue_times_.clear();
    const Track* states = context_.scope.state ? nullptr : task_states_of(context_.snapshot, track);
    if (states == nullptr || !is_first_pass_) return;
    visit_queue_stays(context_.reader(), *states, leaf_->ref, *leaf_->leaf, context_.range(),
                      [&](const QueueStay& stay) {
                        queue_times_[{stay.depth, stay.index}] += time_in(stay.range.from, stay.range.to);
                      });
  }

  Nanos time_in(Nanos from, Nanos to) {
    return gates_->empty() ? std::max<Nanos>(to - from, 0) : gates_->time_in(from, to);
  }

  /// The rows of the open zone at `depth`.
  [[nodiscard]] std::span<const uint32_t> rows_at(size_t depth) const {
    return std::span(open_rows_)
        .first(depth + 1 < starts_.size() ? starts_[depth + 1] : open_rows_.size())
        .subspan(starts_[depth]);
  }

  void leave_to(size_t depth) {
    if (depth >= starts_.size()) return;
    for (const uint32_t row : std::span(open_rows_).subspan(starts_[depth])) --open_counts_[row];
    open_rows_.resize(starts_[depth]);
    starts_.resize(depth);
  }

  bool has_rows(ScannedZone zone, NameId name) {
    if ((request_.function && name != *request_.function) || !context_.is_inside(zone)) return false;
    const bool has_attribute = groups_.read(zone, request_.function.has_value());
    if (!groups_.needs_attributes || request_.measured) return has_attribute;
    uint8_t& flags = flags_of(name);
    if (has_attribute || request_.function) flags |= kHasRows;
    if ((flags & kHasRows) == 0) flags |= kWasLeftOut;
    return (flags & kHasRows) != 0;
  }

  void take(ScannedZone zone) {
    const uint32_t depth = zone.at.depth;
    leave_to(depth);
    starts_.push_back(open_rows_.size());
    const NameId name = context_.dictionary().label(zone.part().label).name;
    const Range range = context_.range();
    if (zone.part().begin < range.to && has_rows(zone, name)) {
      groups_.find(name, open_rows_);
      open_counts_.resize(groups_.rows.size());
      percentiles_.resize(groups_.rows.size(), Percentiles(kLeadingBits));
    }
    const std::span<const uint32_t> rows = rows_at(depth);
    for (const uint32_t row : rows) ++open_counts_[row];
    if (is_first_pass_ && (!rows.empty() || (depth != 0 && !rows_at(depth - 1).empty()))) add_time(zone, rows);
    if (!rows.empty() && scan_.is_new() && context_.has(zone)) count(zone, rows);
  }

  void add_time(ScannedZone zone, std::span<const uint32_t> rows) {
    const Zone& part = zone.part();
    const Range range = context_.range();
    const Nanos from = std::max({part.begin, is_stored_at_end_ ? part.begin : leaf_->ref.begin, range.from});
    const Nanos to = std::min(part.end, range.to);
    const Nanos time = time_in(from, to);
    const auto queued = queue_times_.find({zone.at.depth, zone.at.index});
    for (const uint32_t index : rows) {
      GroupRow& row = groups_.rows[index];
      add_to(row.self, time - (queued != queue_times_.end() ? queued->second : 0));
      if (open_counts_[index] != 1) continue;
      add_to(row.inclusive, time);
      add_to(row.unknown, gates_->unknown_in(from, to));
    }
    if (zone.at.depth == 0) return;
    for (const uint32_t index : rows_at(zone.at.depth - 1)) add_to(groups_.rows[index].self, -time);
  }

  void count(ScannedZone zone, std::span<const uint32_t> rows) {
    const FoundZone whole = zone.whole();
    const bool has_ended = !whole.unfinished && whole.begin >= measurable_.from && whole.end <= measurable_.to;
    const bool has_length = has_ended && gates_->unknown_in(whole.begin, whole.end) == 0;
    const Nanos length = has_length ? time_in(whole.begin, whole.end) : 0;
    for (const uint32_t index : rows) {
      GroupRow& row = groups_.rows[index];
      if (has_length && !request_.measured) measure(index, static_cast<uint64_t>(length));
      for (const double number : groups_.numbers()) measure(index, ordered_bits(number));
      if (!is_first_pass_) continue;
      if (has_length && (!row.longest || length > row.max)) row.longest = {leaf_->track, whole};
      has_length ? row.add_finished(length) : static_cast<void>(++(has_ended ? row.unmeasured : row.unfinished));
      for (const double number : groups_.numbers()) {
        GroupRow::Numbers& all = row.numbers;
        all = {all.count + 1, all.sum + number, std::min(all.min, number), std::max(all.max, number)};
      }
    }
  }

  void measure(uint32_t index, uint64_t value) {
    // A group with few values is smaller than its cells would be.
    const size_t few = std::min<size_t>(request_.most_kept, 1024);
    Percentiles& percentiles = percentiles_[index];
    percentiles.add(value);
    if (++kept_ > request_.most_kept && percentiles.kept() > few) percentiles.stop_keeping();
  }

  /// Returns true when all percentiles are known.
  bool finish_pass() {
    constexpr size_t kMostCounters = size_t{1} << 22U;
    const auto counted = std::ranges::count_if(
        percentiles_, [](const Percentiles& each) { return each.kept() == 0 && !each.is_done(); });
    const auto bits = static_cast<unsigned>(std::bit_width(kMostCounters / (3 * static_cast<size_t>(counted) + 1)));
    bool are_done = true;
    for (size_t index = 0; index < groups_.rows.size(); ++index) {
      GroupRow& row = groups_.rows[index];
      const uint64_t values = request_.measured ? row.numbers.count : row.finished;
      Percentiles& percentiles = percentiles_[index];
      if (percentiles.is_done()) continue;
      const std::vector<uint64_t> ranks = values != 0 ? request_.ranks(values) : std::vector<uint64_t>();
      percentiles.finish_pass(ranks, std::clamp(bits, 5U, 19U) - 1);
      are_done &= percentiles.is_done();
      for (size_t each = 0; percentiles.is_done() && each < ranks.size(); ++each) {
        const uint64_t value = percentiles.value(each);
        row.percentiles.push_back(request_.measured ? real_of_ordered(value) : static_cast<double>(value));
      }
    }
    return are_done;
  }

  ScanContext& context_;
  const GroupRequest& request_;
  GroupRows& groups_;
  ZoneScan scan_;
  uint64_t key_bits_ = 0;
  std::vector<uint8_t> names_;
  std::vector<Percentiles> percentiles_;  // by row
  size_t kept_ = 0;
  int passes_ = 0;
  bool is_first_pass_ = true;

  // Of the current leaf.
  LeafZones* leaf_ = nullptr;
  uint64_t leaf_offset_ = 0;
  Gates* gates_ = nullptr;
  Range measurable_;  // outside this range, a cut capture does not know when the gates were open
  bool is_stored_at_end_ = false;
  std::map<std::pair<uint32_t, size_t>, Nanos> queue_times_;

  // Of the open zones.
  std::vector<uint32_t> open_rows_;
  std::vector<size_t> starts_;         // by depth, in `open_rows_`
  std::vector<uint32_t> open_counts_;  // by row
};

bool group_samples(ScanContext& context, const GroupRequest& request, GroupRows& groups) {
  std::vector<TrackIndex> tracks = context.scope.tracks;
  std::erase_if(tracks, [&](TrackIndex each) { return context.track(each).kind != TrackKind::samples; });
  const auto has_function = [&](ScannedZone frame) {
    while (frame && context.dictionary().label(frame.part().label).name != request.function) frame = frame.parent();
    return static_cast<bool>(frame);
  };
  AmountScan scan(context);
  std::vector<uint32_t> rows;
  for (scan.start({tracks}); scan.next(); rows.clear()) {
    if (request.function && !has_function(scan.zone)) continue;
    groups.read(scan.zone, true);
    const HeldZone around =
        groups.lacks_attributes() ? context.zone_of_thread(scan.zone.zones->track, scan.time) : HeldZone();
    groups.inherit(around.zone);
    groups.find(request.function.value_or(0), rows);
    for (const uint32_t index : rows) {
      groups.rows[index].finished += static_cast<uint64_t>(scan.values[AmountScan::samples]);
      add_to(groups.rows[index].inclusive, scan.values[AmountScan::weight]);
    }
  }
  return !context.is_cancelled();
}

std::vector<uint64_t> ranks_for_table(uint64_t count) {
  std::vector<uint64_t> ranks;
  ranks.reserve(std::size(kTablePercentiles));
  for (const double percent : kTablePercentiles) ranks.push_back(rank_of_percentile(percent, count));
  return ranks;
}

}  // namespace

std::optional<GroupTable> group_table(Reader& reader, const Snapshot& snapshot, const Scope& scope,
                                      const GroupRequest& request, const OnProgress& on_progress) {
  GroupRequest whole = request;
  if (!whole.ranks) whole.ranks = ranks_for_table;
  ScanContext context(reader.capture(), snapshot, scope, on_progress);
  GroupRows groups(context, whole);
  if (!(scope.event != 0 ? group_samples(context, whole, groups)
                         : ZoneGrouper(context, whole, groups).run(on_progress)))
    return std::nullopt;
  GroupTable table{std::move(groups.rows), groups.has_rest, context.has_cut_details()};
  std::erase_if(table.rows, [](const GroupRow& row) { return row.count() == 0 && row.inclusive == 0; });
  std::ranges::stable_sort(table.rows, std::greater(), [](const GroupRow& row) {
    return std::tuple(!row.is_rest, row.numbers.sum, row.inclusive);
  });
  return table;
}

bool add_percentiles(Reader& reader, const Snapshot& snapshot, const Scope& scope, FlatTable& flat,
                     const OnProgress& on_progress) {
  const bool has_threads = !flat.rows.empty() && flat.rows[0].track;
  GroupRequest request;
  if (has_threads) request.keys.push_back({Key::Kind::thread});
  const std::optional<GroupTable> groups = group_table(reader, snapshot, scope, request, on_progress);
  if (!groups) return false;
  FirstTracks first_tracks(snapshot);
  const auto key_of = [&](NameId name, std::optional<TrackIndex> track) {
    return std::pair(name, track ? first_tracks.first_track_of(*track) : kNoTrack);
  };
  std::map<std::pair<NameId, TrackIndex>, const GroupRow*> found;
  for (const GroupRow& row : groups->rows) found[key_of(row.name, row.track)] = &row;
  for (FlatRow& row : flat.rows) {
    if (const auto group = found.find(key_of(row.name, row.track)); group != found.end())
      row.percentiles = group->second->percentiles;
  }
  flat.has_percentiles = true;
  return true;
}

}  // namespace kymo::analysis
