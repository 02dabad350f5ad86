// The tables whose rows are the points of some series: counters, frames, messages and flows.
#include "client/analysis/sql/schema.hpp"
#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {
namespace {

class PointRowCursor : public RowCursor {
 public:
  PointRowCursor(SqlSource& of, bool (*has_series)(const Series&)) : RowCursor(of) {
    uint64_t first = 1;
    for (const auto& each : of.context.snapshot.series) {
      if (!has_series(*each)) continue;
      if (of.context.scope.has_owner_of(of.context.snapshot, *each)) all_.emplace_back(each.get(), first);
      for (const NodeRef& ref : each->roots) first += ref.count;
    }
  }

  void start(const Constraints& constraints) override {
    wanted_ = constraints;
    next_series_ = 0;
    waiting_.clear();
    leaf_ = nullptr;
  }

  bool next() override {
    for (;;) {
      while (leaf_ != nullptr && next_point_ < leaf_->points.size() && leaf_->points[next_point_].time <= range_.to) {
        id = first_id_ + next_point_;
        point = &leaf_->points[next_point_++];
        if (wanted_.id) next_point_ = SIZE_MAX;
        if (is_in_scope()) return true;
      }
      if (!next_leaf()) return false;
    }
  }

  int64_t row_id() override { return static_cast<int64_t>(id); }

  const Series* series = nullptr;
  const Point* point = nullptr;
  uint64_t id = 0;
  std::optional<CausalLink> link;  // of a flow

 private:
  bool is_in_scope() {
    ScanContext& context = source.context;
    if (series->kind == SeriesKind::frames) {
      const Nanos begin = point->time - point->number;
      return point->number >= 0 && context.range().overlaps(begin, point->time) &&
             gates_->counts(begin, point->time, context.range());
    }
    if (!context.range().overlaps(point->time, point->time)) return false;
    if (series->kind == SeriesKind::arrivals) {
      link = CausalLink::read(point->text, context.snapshot.tracks.size());
      if (!link) return false;
    } else if (series->kind != SeriesKind::messages) {
      return gates_->is_open(point->time);
    }
    if (!source.has_track(point->track) || !source.fits(point->track, wanted_)) return false;
    if (!context.scope.has_gates()) return true;
    // A message lies in the zone around it, so it is tested by time.
    if (std::exchange(gated_track_, point->track) != point->track)
      gates_ = context.gates_by_time(context.track(point->track));
    return gates_->is_open(point->time);
  }

  void wait_for(const std::vector<NodeRef>& refs, uint64_t first_id) {
    const auto size = std::ssize(waiting_);
    for (const NodeRef& ref : refs) {
      const bool has_id = !wanted_.id || static_cast<uint64_t>(*wanted_.id) - first_id < ref.count;
      if (has_id && ref.end >= range_.from && ref.begin <= range_.to) waiting_.emplace_back(ref, first_id);
      first_id += ref.count;
    }
    std::reverse(waiting_.begin() + size, waiting_.end());
  }

  void start_series(uint64_t first_id) {
    ScanContext& context = source.context;
    if (wanted_.name && context.dictionary().text(series->name) != *wanted_.name) return;
    range_ = {source.moment(wanted_.start.least), source.moment(wanted_.start.most)};
    if (series->kind == SeriesKind::frames || series->kind == SeriesKind::arrivals) {
      // Such a point is at its row's end.
      const std::optional<Point> after =
          series->kind == SeriesKind::frames ? point_after(context.reader(), *series, range_.to) : std::nullopt;
      range_ = {std::max(range_.from, source.moment(wanted_.end.least)),
                std::min(after ? after->time : kEndOfTime, source.moment(wanted_.end.most))};
    }
    range_.from = std::max(range_.from, context.range().from);
    gates_ = context.gates_by_time(Gates::track_for(series->process));
    gated_track_ = kNoTrack;
    wait_for(series->roots, first_id);
  }

  bool next_leaf() {
    leaf_ = nullptr;
    while (source.context.go_on()) {
      if (waiting_.empty()) {
        if (next_series_ == all_.size()) return false;
        series = all_[next_series_].first;
        start_series(all_[next_series_++].second);
        continue;
      }
      const auto [ref, first_id] = std::move(waiting_.back());
      waiting_.pop_back();
      if (ref.level != 0) {
        wait_for(source.context.reader().point_node(ref)->children, first_id);
        continue;
      }
      leaf_ = source.context.reader().points(ref);
      first_id_ = first_id;
      next_point_ = wanted_.id
                        ? static_cast<uint64_t>(*wanted_.id) - first_id
                        : static_cast<size_t>(std::ranges::lower_bound(leaf_->points, range_.from, {}, &Point::time) -
                                              leaf_->points.begin());
      return true;
    }
    return false;
  }

  std::vector<std::pair<const Series*, uint64_t>> all_;  // with their first ids
  Constraints wanted_;
  size_t next_series_ = 0;
  Range range_;  // of the series' points, with its end
  std::unique_ptr<Gates> gates_;
  TrackIndex gated_track_ = kNoTrack;
  std::vector<std::pair<NodeRef, uint64_t>> waiting_;  // the next is last
  std::shared_ptr<const PointLeaf> leaf_;
  uint64_t first_id_ = 0;
  size_t next_point_ = 0;
};

class MessageAttributeCursor : public PointRowCursor {
 public:
  using PointRowCursor::PointRowCursor;

  void start(const Constraints& constraints) override {
    PointRowCursor::start(constraints);
    rest_ = {};
  }
  bool next() override {
    while (!(attribute = take_attribute(rest_))) {
      if (!PointRowCursor::next()) return false;
      rest_ = point->attributes();
    }
    return true;
  }

  int64_t row_id() override { return static_cast<int64_t>((id << 21U) + rest_.size()); }

  std::optional<Attribute> attribute;

 private:
  std::string_view rest_;
};

using P = PointRowCursor;

template <typename Cursor = PointRowCursor>
auto opener_of_points(bool (*has_series)(const Series&)) {
  return [has_series](SqlSource& source) { return std::make_unique<Cursor>(source, has_series); };
}

bool is_of_messages(const Series& series) {
  return series.kind == SeriesKind::messages && series.signal == Signal::none;
}

Cell zone_at(P& row, TrackIndex track, Nanos time) {
  const HeldZone around = row.source.context.zone_of_thread(track, time);
  return around.zone ? Cell(around.zone.id()) : Cell();
}

}  // namespace

void add_point_tables(std::vector<SqlTable>& tables) {
  using enum SqlColumn::Role;
  using M = MessageAttributeCursor;
  const SqlColumn process =
      column_of<P>("process_id", kInteger, "In processes", [](P& row) { return cell_of_index(row.series->process); });
  const SqlColumn series_name = column_of<P>(
      "name", kTextType, "", [](P& row) { return row.source.text(row.series->name); }, name);
  const SqlColumn time = column_of<P>(
      "time_ns", kInteger, "From the capture's start", [](P& row) { return row.source.time(row.point->time); }, start);
  const SqlColumn end_time = column_of<P>(
      "end_ns", kInteger, "", [](P& row) { return row.source.time(row.point->time); }, end);

  tables.push_back(
      {"counters",
       "The values of counters and signals, pools' live bytes, and the system's charts",
       {process, series_name, time,
        column_of<P>("value", kAnyType, "",
                     [](P& row) { return row.point->is_real ? Cell(row.point->value()) : Cell(row.point->number); }),
        column_of<P>("unit", kTextType, "", [](P& row) { return row.source.text(row.series->unit); })},
       opener_of_points([](const Series& series) {
         return (series.kind == SeriesKind::counter && series.signal != Signal::plot) ||
                series.kind == SeriesKind::chart;
       })});
  const auto number_of_frame = [](P& row) -> Cell {
    return static_cast<int64_t>(count_points(row.source.context.reader(), *row.series,
                                             {kStartOfTime, row.point->time - row.point->number + 1}));
  };
  tables.push_back(
      {"frames",
       "The frames whose length is known",
       {process, series_name, column_of<P>("number", kInteger, "From 1", number_of_frame),
        column_of<P>(
            "start_ns", kInteger, "From the capture's start",
            [](P& row) { return row.source.time(row.point->time - row.point->number); }, start),
        column_of<P>("duration_ns", kInteger, "", [](P& row) -> Cell { return row.point->number; }), end_time},
       opener_of_points([](const Series& series) { return series.kind == SeriesKind::frames; })});
  tables.push_back(
      {"messages",
       "Messages",
       {column_of<P>(
            "id", kInteger, "", [](P& row) -> Cell { return static_cast<int64_t>(row.id); }, id),
        column_of<P>(
            "track_id", kInteger, "In tracks", [](P& row) { return cell_of_index(row.point->track); }, track),
        column_of<P>(
            "thread_id", kInteger, "In tracks", [](P& row) { return row.source.thread_id(row.point->track); }, thread),
        time,
        column_of<P>("text", kTextType, "",
                     [](P& row) -> Cell { return without_suffix(row.point->text, row.point->attributes()); }),
        column_of<P>("zone_id", kInteger, "The innermost zone around it",
                     [](P& row) { return zone_at(row, row.point->track, row.point->time); })},
       opener_of_points(is_of_messages)});
  tables.push_back(
      {"message_args",
       "The attributes of messages",
       {column_of<M>(
            "message_id", kInteger, "", [](M& row) -> Cell { return static_cast<int64_t>(row.id); }, id),
        column_of<M>("key", kTextType, "", [](M& row) -> Cell { return row.attribute->key; }),
        column_of<M>("value", kAnyType, "A boolean is 0 or 1", [](M& row) { return cell_of(row.attribute->value); }),
        column_of<M>("type", kTextType, "integer, real, boolean or text",
                     [](M& row) { return type_of(row.attribute->value); })},
       opener_of_points<M>(is_of_messages)});
  const auto kind_of_link = [](P& row) -> Cell {
    constexpr std::string_view kKinds[] = {"flow", "lock", "wake"};
    return kKinds[static_cast<size_t>(row.link->kind)];
  };
  tables.push_back(
      {"flows",
       "Arrows: the steps of flows, hand-overs of locks, and wake-ups",
       {column_of<P>("kind", kTextType, "flow, lock or wake", kind_of_link),
        column_of<P>("name", kTextType, "", [](P& row) -> Cell { return std::string_view(row.link->name); }),
        column_of<P>(
            "start_ns", kInteger, "From the capture's start",
            [](P& row) { return row.source.time(row.link->from_time); }, start),
        column_of<P>("duration_ns", kInteger, "",
                     [](P& row) -> Cell { return row.link->to_time - row.link->from_time; }),
        end_time, column_of<P>("from_track_id", kInteger, "", [](P& row) { return cell_of_index(row.link->from); }),
        column_of<P>(
            "to_track_id", kInteger, "", [](P& row) { return cell_of_index(row.link->to); }, track),
        column_of<P>("from_zone_id", kInteger, "",
                     [](P& row) { return zone_at(row, row.link->from, row.link->from_time); }),
        column_of<P>("to_zone_id", kInteger, "", [](P& row) { return zone_at(row, row.link->to, row.link->to_time); })},
       opener_of_points([](const Series& series) { return series.kind == SeriesKind::arrivals; })});
}

}  // namespace kymo::analysis
