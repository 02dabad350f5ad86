#pragma once

#include "client/capture/model/snapshot.hpp"

namespace kymo::capture {

/// Builds one series' index from points that come roughly in order.
class SeriesIndexer {
 public:
  SeriesIndexer(Store& store, Series series) : store_(&store), series_(std::move(series)) {}

  void add(Point&& point);

  [[nodiscard]] Nanos last_time() const;

  /// Writes the growing leaf, so that `state()` covers all points.
  void seal();
  void close();
  void move_to(ProcessIndex process) {
    series_.process = process;
    view_.reset();
  }

  void set_unit(NameId unit) {
    series_.unit = unit;
    view_.reset();
  }

  [[nodiscard]] const Series& state() const { return series_; }

  /// An immutable copy of the series, with its growing leaf. Returns the same object for as long as nothing has
  /// changed.
  std::shared_ptr<const Series> view();

 private:
  /// Sorts the growing leaf, computes its frame lengths, and adds it to the totals of `series`.
  PointNode summarize(Series& series, NodeRef& ref);
  [[nodiscard]] WriteParent parent_writer() const;

  Store* store_;
  Series series_;
  PointLeaf leaf_;
  size_t text_bytes_ = 0;
  std::shared_ptr<const Series> view_;
};

}  // namespace kymo::capture
