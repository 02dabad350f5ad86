// The data is a <template>, so that names are escaped like all other text. Times count from the capture's start.
//
//   <li data-color>NAME                       the names, which boxes refer to by position
//   <div data-key data-title>                 a row, with its lanes:
//     <p data-style data-from>DIGITS          for each box: the gap before it, its length, and 4 * name + form. A frame
//                                             has a fourth number, which is how far its own number is past the last
//     <p data-style="chart" data-unit>VALUES  the least and the greatest value in each of kChartColumns columns
//
// A number in DIGITS is in base 32, the lowest digit first. Its last digit is from the first half of kLaneDigits.
#include "client/formats/html/timeline.hpp"

#include <fmt/core.h>

#include <cmath>
#include <unordered_map>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/zones/point_lookup.hpp"
#include "client/capture/model/fractions.hpp"
#include "client/capture/model/text.hpp"
#include "client/formats/html/lanes.hpp"
#include "client/formats/html/markup.hpp"
#include "client/formats/html/timeline_rows.hpp"

namespace kymo::formats {
namespace {

constexpr std::string_view kLaneDigits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
constexpr size_t kChartColumns = 1000;
constexpr size_t kLongestBoxName = 160;
constexpr size_t kLeastBoxBytes = 3;
constexpr size_t kUsualBoxBytes = 8;
constexpr size_t kMostFineRanges = 16;
constexpr Nanos kFineColumns = 4000;     // across a finding's range
constexpr Nanos kMostRefinement = 4096;  // of such a range, against the rest

void put_lane_number(std::string& digits, uint64_t number) {
  for (; number >= 32; number /= 32) digits += kLaneDigits[32 + number % 32];
  digits += kLaneDigits[number];
}

/// Adds the points of the nodes to the columns that divide `range`, from the index's buckets where those are fine
/// enough.
void add_to_columns(Reader& reader, const std::vector<NodeRef>& refs, Range range, std::vector<PointBucket>& columns) {
  const double width = to_double(range.to - range.from) / to_double(columns.size());
  const auto column_at = [&](Nanos time) -> PointBucket& {
    return columns[std::min(static_cast<size_t>(to_double(time - range.from) / width), columns.size() - 1)];
  };
  for (const NodeRef& ref : refs) {
    if (ref.end < range.from || ref.begin >= range.to) continue;
    const auto node = reader.point_node(ref);
    if (to_double(node->grid.width()) <= width) {
      for (const PointBucket& bucket : node->buckets) {
        if (bucket.count != 0 && range.overlaps(bucket.last_time, bucket.last_time))
          column_at(bucket.last_time).merge(bucket);
      }
    } else if (ref.level != 0) {
      add_to_columns(reader, node->children, range, columns);
    } else {
      const auto leaf = reader.points(ref);
      for (const Point& point : leaf->points) {
        if (range.overlaps(point.time, point.time)) column_at(point.time).add(point.time, point.value());
      }
    }
  }
}

std::string chart_html(Reader& reader, const Snapshot& snapshot, const Series& series, Range range) {
  std::vector<PointBucket> columns(kChartColumns);
  add_to_columns(reader, series.roots, range, columns);
  const std::string& unit = reader.dictionary().text(series.unit);
  const double parts = to_double(parts_in(unit));
  const std::optional<Point> before = point_at(reader, series, range.from - 1);
  double held = before ? before->value() : NAN;
  std::string values;
  for (size_t index = 0; index < columns.size(); ++index) {
    const PointBucket& column = columns[index];
    const double start = to_double(range.to - range.from) * to_double(index) / kChartColumns;
    if (start > to_double(snapshot.streams[series.stream].end - range.from)) held = NAN;
    // The value that holds at the column's start counts too.
    const double least = std::fmin(column.min, held);
    const double greatest = std::fmax(column.max, held);
    values += std::isfinite(least) && std::isfinite(greatest)
                  ? fmt::format("{:.5g} {:.5g} ", least / parts, greatest / parts)
                  : "x x ";
    if (column.count != 0) held = column.last;
  }
  return fmt::format(R"(<p data-style="chart" data-unit="{}">{})", parts == 1 ? brief_html(printable(unit), 32) : "",
                     values);
}

/// One attempt at writing the rows, at one resolution.
class RowsWriter {
 public:
  RowsWriter(Reader& reader, const Snapshot& snapshot, const TimelineRequest& request, Range range,
             LaneResolution resolution)
      : reader_(reader), snapshot_(snapshot), request_(request), range_(range), resolution_(std::move(resolution)) {}

  /// Returns false if the row does not fit. `chart` is the content of a counter's row.
  bool add(const TimelineRow& row, const std::string& chart) {
    rows_ += fmt::format(R"(<div data-key="{}" data-title="{}">{})", row.key,
                         brief_html(printable(row.title), kLongestBoxName), chart);
    if (row.series != kNoSeries && chart.empty()) add_frames(*snapshot_.series[row.series]);
    Lane waits;
    for (const TimelineRow::Part& part : row.parts) {
      if (size() > request_.most_bytes) return false;
      const auto lanes =
          lanes_of(reader_, *snapshot_.tracks[part.track], resolution_,
                   {range_, part.most_depth, (request_.most_bytes - size()) / kLeastBoxBytes, part.prefix});
      if (!lanes) return false;
      for (const Lane& lane : *lanes) {
        if (part.prefix.empty()) add_lane(lane, part.style, nullptr);
        if (!part.prefix.empty()) waits.insert(waits.end(), lane.begin(), lane.end());
      }
    }
    add_waits(std::move(waits));
    rows_ += "</div>\n";
    return size() <= request_.most_bytes;
  }

  [[nodiscard]] size_t size() const { return rows_.size() + names_.size(); }
  [[nodiscard]] std::string html() const { return "<ol>" + names_ + "</ol>\n" + rows_; }
  [[nodiscard]] Nanos resolution() const { return resolution_.usual; }
  [[nodiscard]] bool has_merged() const { return has_merged_; }
  [[nodiscard]] bool lacks_names() const { return lacks_names_; }

 private:
  /// A thread waits for one lock at a time, so its waits for all locks share a lane.
  void add_waits(Lane waits) {
    if (waits.empty()) return;
    std::ranges::stable_sort(waits, {}, &LaneBox::begin);
    LaneBuilder builder(resolution_);
    for (const LaneBox& box : waits) builder.add(box, box.end - box.begin, false);
    add_lane(builder.finish(), "zones", nullptr);
  }

  void add_frames(const Series& series) {
    LaneBuilder builder(resolution_);
    const std::optional<Point> last = point_after(reader_, series, range_.to - 1);
    visit_points(reader_, series, {range_.from, last ? last->time + 1 : range_.to}, [&](std::span<const Point> points) {
      for (const Point& point : points) {
        if (point.number > 0) builder.add({point.time - point.number, point.time, series.name}, point.number, false);
      }
      return builder.size() * kLeastBoxBytes <= request_.most_bytes;
    });
    if (const Lane lane = builder.finish(); !lane.empty()) add_lane(lane, "frames", &series);
  }

  void add_lane(const Lane& lane, const char* style, const Series* frames) {
    Nanos time = lane[0].begin;
    rows_ += fmt::format(R"(<p data-style="{}" data-from="{}")", style, time - snapshot_.begin);
    if (frames != nullptr) rows_ += fmt::format(R"( data-slow="{:.0f}")", slow_frame_length(*frames, 0));
    rows_ += '>';
    uint64_t number = 0;
    for (const LaneBox& box : lane) {
      if (size() > request_.most_bytes) return;
      put_lane_number(rows_, static_cast<uint64_t>(box.begin - std::exchange(time, box.end)));
      put_lane_number(rows_, static_cast<uint64_t>(box.end - box.begin));
      put_lane_number(rows_, 4 * position_of(box.name) + static_cast<uint64_t>(box.form));
      has_merged_ |= box.form >= LaneBox::Form::rounded;
      if (frames == nullptr) continue;
      const uint64_t own = std::max(count_points(reader_, *frames, {kStartOfTime, box.begin + 1}), number);
      put_lane_number(rows_, own - std::exchange(number, own));
    }
  }

  /// Names take at most a quarter of the room. Further ones share the position 0.
  size_t position_of(NameId name) {
    if (const auto known = positions_.find(name); known != positions_.end()) return known->second;
    if (names_.size() > request_.most_bytes / 4) {
      lacks_names_ = true;
      return 0;
    }
    const Name& whole = reader_.dictionary().name(name);
    const uint32_t color = color_of(whole, name);
    names_ += (color != 0 ? fmt::format(R"(<li data-color="#{:06x}">)", color) : "<li>") +
              brief_html(printable(whole.text), kLongestBoxName);
    const size_t position = positions_.size() + 1;
    return positions_[name] = position;
  }

  /// 0 leaves the choice to the script.
  [[nodiscard]] uint32_t color_of(const Name& whole, NameId name) const {
    constexpr uint32_t kRunnableColor = 0xf09a3e;
    if (whole.state != RunState::none)
      return whole.state == RunState::running ? kNeutralColor : is_runnable(whole.state) ? kRunnableColor : kQuietColor;
    if (whole.text.starts_with(kWaitingFor)) return kActiveColor;
    return request_.color_of ? request_.color_of(name) : 0;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  const TimelineRequest& request_;
  Range range_;
  LaneResolution resolution_;
  std::string rows_;
  std::string names_ = "<li>(name left out)";
  std::unordered_map<NameId, size_t> positions_;
  bool has_merged_ = false;
  bool lacks_names_ = false;
};

class TimelineWriter {
 public:
  TimelineWriter(Reader& reader, const ExportJob& job, const TimelineRequest& request, const OnProgress& on_progress)
      : reader_(reader),
        snapshot_(*job.run.snapshot),
        request_(request),
        on_progress_(on_progress),
        range_(clipped(job.run.scope.extent(), {snapshot_.begin, snapshot_.end + 1})),
        rows_(timeline_rows(reader, job, range_, request.places)) {
    range_.to = std::max(range_.to, range_.from + 1);
    for (const TimelineRow& row : rows_.rows) {
      const bool is_chart = row.series != kNoSeries && snapshot_.series[row.series]->kind == SeriesKind::counter;
      charts_.push_back(is_chart ? chart_html(reader_, snapshot_, *snapshot_.series[row.series], range_) : "");
      for (const TimelineRow::Part& part : row.parts)
        zones_ += part.prefix.empty() ? to_double(snapshot_.tracks[part.track]->zones) : 0;
    }
  }

  std::optional<TimelineHtml> write() {
    const std::unique_ptr<RowsWriter> rows = finest_that_fits();
    if (is_cancelled_) return std::nullopt;
    TimelineHtml result{.left_out = std::move(rows_.left_out)};
    if (rows == nullptr) result.left_out.emplace_back("the report's timeline is left out, since it is too large");
    if (rows == nullptr || rows_.rows.empty()) return result;
    result.html = fmt::format(
        "<div class=\"timeline\" data-from=\"{}\" data-to=\"{}\"><template>{}</template></div>\n"
        "<noscript><p class=\"note\">this timeline needs JavaScript</p></noscript>\n",
        range_.from - snapshot_.begin, range_.to - snapshot_.begin, rows->html());
    if (rows->has_merged())
      result.left_out.push_back(fmt::format(
          "the report's timeline merges neighbouring zones that are shorter than {}{}", format_time(rows->resolution()),
          resolution_for(rows->resolution()).finer.empty() ? ""
                                                           : ", and keeps more of them around findings and bookmarks"));
    if (rows->lacks_names())
      result.left_out.emplace_back("the report's timeline has no room for the names of all its zones");
    return result;
  }

 private:
  [[nodiscard]] LaneResolution resolution_for(Nanos usual) const {
    LaneResolution resolution{usual};
    for (const FindingPlace& place : request_.places) {
      const Nanos length = place.range.to - place.range.from;
      const Nanos fine = std::max(length / kFineColumns, usual / kMostRefinement);
      if (fine < usual && length < (range_.to - range_.from) / 4 && resolution.finer.size() < kMostFineRanges)
        resolution.finer.emplace_back(Range{place.range.from - length / 2, place.range.to + length / 2}, fine);
    }
    return resolution;
  }

  /// Null if the rows do not fit, or if the export was cancelled.
  std::unique_ptr<RowsWriter> attempt(Nanos usual) {
    auto writer = std::make_unique<RowsWriter>(reader_, snapshot_, request_, range_, resolution_for(usual));
    done_ += (1 - done_) / 4;
    for (size_t index = 0; index < rows_.rows.size(); ++index) {
      is_cancelled_ = is_cancelled_ || (on_progress_ && !on_progress_(done_));
      if (is_cancelled_ || !writer->add(rows_.rows[index], charts_[index])) return nullptr;
    }
    return writer;
  }

  /// Goes from coarse to fine, since a coarse attempt costs little and tells how much finer the next may be.
  std::unique_ptr<RowsWriter> finest_that_fits() {
    if (zones_ * kUsualBoxBytes < to_double(request_.most_bytes)) {
      if (std::unique_ptr<RowsWriter> all = attempt(0)) return all;
    }
    Nanos usual = std::max<Nanos>((range_.to - range_.from) / 256, 1);
    std::unique_ptr<RowsWriter> best = attempt(usual);
    const bool has_room = best != nullptr;
    while (best == nullptr && !is_cancelled_ && usual < kGreatestTotal / 8) best = attempt(usual *= 4);
    while (has_room && usual != 0 && best->has_merged()) {
      const double room = to_double(request_.most_bytes) / to_double(best->size());
      if (room < 1.3) break;
      usual = static_cast<Nanos>(to_double(usual) / std::clamp(room, 2.0, 16.0));
      std::unique_ptr<RowsWriter> finer = attempt(usual);
      if (finer == nullptr) {
        // The size grew faster than the resolution, so one attempt is made in between.
        if (best->resolution() > 4 * usual) finer = attempt(3 * usual);
        return finer != nullptr ? std::move(finer) : std::move(best);
      }
      best = std::move(finer);
    }
    return best;
  }

  Reader& reader_;
  const Snapshot& snapshot_;
  const TimelineRequest& request_;
  const OnProgress& on_progress_;
  Range range_;
  TimelineRows rows_;
  std::vector<std::string> charts_;  // for each row
  double zones_ = 0;
  double done_ = 0;
  bool is_cancelled_ = false;
};

}  // namespace

std::optional<TimelineHtml> timeline_html(Reader& reader, const ExportJob& job, const TimelineRequest& request,
                                          const OnProgress& on_progress) {
  return TimelineWriter(reader, job, request, on_progress).write();
}

}  // namespace kymo::formats
