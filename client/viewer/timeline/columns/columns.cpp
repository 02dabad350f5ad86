#include "client/viewer/timeline/columns/columns.hpp"

#include <cmath>

namespace kymo::viewer {
namespace {

bool is_in_view(const NodeRef& ref, Range range) {
  return ref.begin < range.to && ref.end >= range.from;
}

bool is_fine_enough(const Grid& grid, const TimeView& view) {
  return static_cast<double>(grid.width()) <= view.scale();
}

class ZoneReducer {
 public:
  ZoneReducer(Reader& reader, const TimeView& view, uint32_t first_depth, uint32_t end_depth)
      : cells(size_t{end_depth - first_depth} * static_cast<size_t>(view.width())),
        reader_(reader),
        view_(view),
        range_(view.range()),
        first_depth_(first_depth),
        end_depth_(end_depth) {}

  /// Adds the nodes that are in view. `coarse`, their parent's rows, is drawn in place of a node that is not loaded
  /// yet.
  void add_nodes(const std::vector<NodeRef>& refs, const ZoneRows* coarse) {
    for (const NodeRef& ref : refs) {
      if (!is_in_view(ref, range_)) continue;
      const auto node = reader_.zone_node(ref);
      if (node == nullptr) {
        if (coarse != nullptr) add_rows(*coarse, ref);
      } else if (node->rows.depth() <= first_depth_) {
        continue;
      } else if (is_fine_enough(node->rows.grid, view_)) {
        add_rows(node->rows, ref);
      } else if (ref.level != 0) {
        add_nodes(node->children, &node->rows);
      } else {
        add_leaf(ref, node->rows);
      }
    }
  }

  std::vector<ZoneColumn> cells;

 private:
  void add_leaf(const NodeRef& ref, const ZoneRows& coarse) {
    if (is_fine_enough(Grid::covering(ref.begin, ref.end, kFineBuckets), view_)) {
      const auto fine = reader_.fine_rows(ref);
      return add_rows(fine != nullptr ? *fine : coarse, ref);
    }
    const auto leaf = reader_.zones(ref);
    if (leaf == nullptr) return add_rows(coarse, ref);
    for (uint32_t depth = first_depth_; depth < std::min<size_t>(end_depth_, leaf->rows.size()); ++depth) {
      const std::vector<Zone>& row = leaf->rows[depth];
      auto zone =
          std::partition_point(row.begin(), row.end(), [&](const Zone& each) { return each.end < range_.from; });
      for (; zone != row.end() && zone->begin < range_.to; ++zone) {
        const ZoneBucket whole{zone->label, ZoneBucket::kFull, !zone->inherited && zone->begin >= ref.begin,
                               !zone->continues && !zone->unfinished};
        add_piece(depth, view_.x_of(std::max(zone->begin, ref.begin)), view_.x_of(zone->end), whole, 1, false);
      }
    }
  }

  /// Adds the part of the rows that lies within `ref`.
  void add_rows(const ZoneRows& rows, const NodeRef& ref) {
    const Grid& grid = rows.grid;
    const int64_t first = std::max<int64_t>(grid.index_of(std::max(ref.begin, range_.from)), 0);
    const int64_t last = std::min<int64_t>(grid.index_of(std::min(ref.end, range_.to)), int64_t{grid.count} - 1);
    const double width = static_cast<double>(grid.width()) / view_.scale();
    const double start = view_.x_of(grid.start_of(first));
    const double least = view_.x_of(ref.begin);
    const double most = view_.x_of(ref.end);
    for (uint32_t depth = first_depth_; depth < std::min(end_depth_, rows.depth()); ++depth) {
      const std::span<const ZoneBucket> row = rows.row(depth);
      for (int64_t index = first; index <= last; ++index) {
        const ZoneBucket& bucket = row[static_cast<size_t>(index)];
        if (bucket.label == kNoLabel) continue;
        const double edge = start + static_cast<double>(index - first) * width;
        const double left = std::max(edge, least);
        const double right = std::max(std::min(edge + width, most), left);
        const double busy = width * bucket.busy / ZoneBucket::kFull;
        add_piece(depth, left, right, bucket, busy < right - left ? busy / (right - left) : 1, true);
      }
    }
  }

  void add_piece(uint32_t depth, double left, double right, const ZoneBucket& piece, double density, bool is_bucket) {
    constexpr float kLeastVote = 1e-6F;  // so that a zone of length 0 shows
    constexpr double kSliver = 1e-6;
    const double width = view_.width();
    if (right < 0 || left >= width) return;
    ZoneColumn* row = &cells[(depth - first_depth_) * static_cast<size_t>(view_.width())];
    const auto first = static_cast<int>(std::max(left, 0.0));
    const int last = std::max(static_cast<int>(std::min(right, width) - kSliver), first);
    for (int column = first; column <= last; ++column) {
      const auto busy =
          static_cast<float>((std::min<double>(right, column + 1) - std::max<double>(left, column)) * density);
      row[column].add(piece.label, busy, busy + kLeastVote);
    }
    if (left >= 0) row[first].begins += piece.begins;
    if (right <= width) row[last].ends += piece.ends;
    // A bucket does not say which of its edges came first, so both of its columns get both.
    if (is_bucket && piece.begins != 0 && piece.ends != 0 && first != last) {
      row[first].ends += piece.ends;
      row[last].begins += piece.begins;
    }
  }

  Reader& reader_;
  const TimeView& view_;
  Range range_;
  uint32_t first_depth_;
  uint32_t end_depth_;
};

class PointReducer {
 public:
  PointReducer(Reader& reader, const TimeView& view)
      : cells(static_cast<size_t>(view.width())), reader_(reader), view_(view), range_(view.range()) {}

  void add_nodes(const std::vector<NodeRef>& refs, const PointNode* coarse) {
    for (const NodeRef& ref : refs) {
      if (!is_in_view(ref, range_)) continue;
      const auto node = reader_.point_node(ref);
      if (node == nullptr) {
        if (coarse != nullptr) add_buckets(*coarse, ref);
        continue;
      }
      const bool needs_more = !is_fine_enough(node->grid, view_);
      if (needs_more && ref.level != 0) {
        add_nodes(node->children, node.get());
      } else if (const auto leaf = needs_more ? reader_.points(ref) : nullptr) {
        for (const Point& point : leaf->points) {
          if (PointBucket* cell = cell_at(point.time)) cell->add(point.time, point.value());
        }
      } else {
        add_buckets(*node, ref);
      }
    }
  }

  std::vector<PointBucket> cells;

 private:
  PointBucket* cell_at(Nanos time) {
    const double x = view_.x_of(time);
    return x >= 0 && x < view_.width() ? &cells[static_cast<size_t>(x)] : nullptr;
  }

  void add_buckets(const PointNode& node, const NodeRef& ref) {
    for (const PointBucket& bucket : node.buckets) {
      if (bucket.count == 0 || bucket.last_time < ref.begin || bucket.last_time > ref.end) continue;
      if (PointBucket* cell = cell_at(bucket.last_time)) cell->merge(bucket);
    }
  }

  Reader& reader_;
  const TimeView& view_;
  Range range_;
};

}  // namespace

std::vector<ZoneColumn> zone_columns(Reader& reader, const Track& track, const TimeView& view, uint32_t first_depth,
                                     uint32_t end_depth) {
  ZoneReducer reducer(reader, view, first_depth, end_depth);
  reducer.add_nodes(track.roots, nullptr);
  return std::move(reducer.cells);
}

std::vector<PointBucket> point_columns(Reader& reader, const Series& series, const TimeView& view) {
  PointReducer reducer(reader, view);
  reducer.add_nodes(series.roots, nullptr);
  return std::move(reducer.cells);
}

}  // namespace kymo::viewer
