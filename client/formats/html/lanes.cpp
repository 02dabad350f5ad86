#include "client/formats/html/lanes.hpp"

#include <algorithm>
#include <utility>

#include "client/analysis/search/function_scan.hpp"

namespace kymo::formats {
namespace {

class LaneWalk {
 public:
  LaneWalk(Reader& reader, const Track& track, const LaneResolution& resolution, const LaneRequest& request)
      : reader_(reader),
        track_(track),
        resolution_(resolution),
        request_(request),
        builders_(request.most_depth, LaneBuilder(resolution)) {}

  /// Returns false once there are too many boxes.
  bool add(const std::vector<NodeRef>& refs) {
    for (const NodeRef& ref : refs) {
      if (ref.end < request_.range.from || ref.begin >= request_.range.to) continue;
      const auto node = reader_.zone_node(ref);
      if (!may_have_wanted(*node)) continue;
      if (node->rows.grid.width() <= resolution_.between(ref.begin, ref.end)) {
        add_buckets(ref, node->rows);
      } else if (ref.level == 0) {
        add_zones(ref, *reader_.zones(ref));
      } else if (!add(node->children)) {
        return false;
      }
      size_t boxes = 0;
      for (const LaneBuilder& builder : builders_) boxes += builder.size();
      if (boxes > request_.most_boxes) return false;
    }
    return true;
  }

  std::vector<Lane> finish() {
    std::vector<Lane> lanes;
    lanes.reserve(builders_.size());
    for (LaneBuilder& builder : builders_) lanes.push_back(builder.finish());
    std::erase_if(lanes, [](const Lane& lane) { return lane.empty(); });
    return lanes;
  }

 private:
  [[nodiscard]] bool is_wanted(NameId name) const {
    return reader_.dictionary().text(name).starts_with(request_.prefix);
  }

  [[nodiscard]] bool may_have_wanted(const ZoneNode& node) const {
    return request_.prefix.empty() || !node.has_table ||
           std::ranges::any_of(node.table, [&](const NameRow& row) { return is_wanted(row.name); });
  }

  void add_buckets(const NodeRef& ref, const ZoneRows& rows) {
    for (uint32_t depth = 0; depth < std::min(rows.depth(), request_.most_depth); ++depth) {
      for (uint32_t index = 0; index < rows.grid.count; ++index) {
        const ZoneBucket& bucket = rows.row(depth)[index];
        const LaneBox box{std::max(rows.grid.start_of(index), ref.begin),
                          std::min(rows.grid.start_of(index + 1), ref.end),
                          reader_.dictionary().label(bucket.label).name,
                          bucket.begins + bucket.ends == 0 ? LaneBox::Form::rounded : LaneBox::Form::merged};
        if ((bucket.busy == 0 && bucket.begins == 0) || box.end < box.begin ||
            !request_.range.overlaps(box.begin, box.end) || !is_wanted(box.name))
          continue;
        const double share = static_cast<double>(bucket.busy) / ZoneBucket::kFull;
        builders_[depth].add(box, static_cast<Nanos>(share * static_cast<double>(rows.grid.width())),
                             box.form == LaneBox::Form::rounded);
      }
    }
  }

  void add_zones(const NodeRef& ref, const ZoneLeaf& leaf) {
    for (uint32_t depth = 0; depth < std::min<size_t>(leaf.rows.size(), request_.most_depth); ++depth) {
      for (const Zone& zone : touching(leaf.rows[depth], request_.range)) {
        const NameId name = reader_.dictionary().label(zone.label).name;
        if (!is_wanted(name)) continue;
        // The leaves after the range are not visited, so a zone that goes on into them is followed to its end.
        const FoundZone part = zone.continues && ref.end >= request_.range.to
                                   ? follow_zone(reader_, track_, ref, depth, zone)
                                   : FoundZone{depth, zone.label, zone.begin, zone.end, zone.unfinished};
        builders_[depth].add(
            {part.begin, part.end, name, part.unfinished ? LaneBox::Form::unfinished : LaneBox::Form::exact},
            part.end - std::max(part.begin, ref.begin), zone.inherited);
      }
    }
  }

  Reader& reader_;
  const Track& track_;
  const LaneResolution& resolution_;
  const LaneRequest& request_;
  std::vector<LaneBuilder> builders_;
};

}  // namespace

Nanos LaneResolution::between(Nanos begin, Nanos end) const {
  Nanos finest = usual;
  for (const auto& [range, length] : finer) {
    if (length < finest && range.overlaps(begin, end)) finest = length;
  }
  return finest;
}

void LaneBuilder::add(LaneBox box, Nanos busy, bool continues) {
  if (continues && last_ && last_->name == box.name && last_->end >= box.begin &&
      last_->form != LaneBox::Form::merged) {
    last_->end = std::max(last_->end, box.end);
    last_->form = std::max(last_->form, box.form);
    last_busy_ += busy;
    return;
  }
  if (last_ && box.begin < last_->end) {
    box = {last_->end, std::max(box.end, last_->end), box.name, std::max(box.form, LaneBox::Form::rounded)};
  }
  settle_last();
  last_ = box;
  last_busy_ = busy;
}

void LaneBuilder::settle_last() {
  if (!last_) return;
  const LaneBox box = *std::exchange(last_, std::nullopt);
  const Nanos resolution = resolution_->between(run_ ? run_->begin : box.begin, box.end);
  if (run_ && (box.end - box.begin >= resolution || box.end - run_->begin > 2 * resolution)) end_run();
  votes_.add(box.name, last_busy_, last_busy_ + 1);
  run_ = run_ ? LaneBox{run_->begin, box.end, votes_.label, LaneBox::Form::merged} : box;
  if (box.end - box.begin >= resolution) end_run();
}

void LaneBuilder::end_run() {
  if (run_) lane_.push_back(*std::exchange(run_, std::nullopt));
  votes_ = {};
}

Lane LaneBuilder::finish() {
  settle_last();
  end_run();
  return std::move(lane_);
}

std::optional<std::vector<Lane>> lanes_of(Reader& reader, const Track& track, const LaneResolution& resolution,
                                          const LaneRequest& request) {
  LaneWalk walk(reader, track, resolution, request);
  return walk.add(track.roots) ? std::optional(walk.finish()) : std::nullopt;
}

}  // namespace kymo::formats
