// The flame graph's layout, zoom and search.
#pragma once

#include "client/analysis/calls/call_tree.hpp"
#include "client/analysis/search/pattern.hpp"
#include "client/viewer/timeline/display/display_list.hpp"

namespace kymo::viewer {

/// Lays out a call tree as a flame graph with its root at the top, in a display list like the timeline's. Coordinates
/// are in pixels.
class Flame {
 public:
  using Changes = std::vector<std::pair<double, double>>;

  /// `tree` and `changes` must stay unchanged until the next call. With `changes`, each node's old and new value give
  /// its colour.
  void set(const CallTree& tree, const Dictionary& dictionary, const Changes* changes = nullptr);
  void set_search(const Pattern& search);
  void resize(int width, int height, float scale);

  void zoom(double x, double factor);
  void pan(double across, int down);
  void show_all();
  /// Zooms to a node. Node 0 is the root, and shows the whole graph.
  void zoom_to(uint32_t node);

  /// Returns true when the list has changed.
  bool update(const Snapshot& snapshot, Dictionary& dictionary);

  [[nodiscard]] const DisplayList& list() const { return list_; }
  [[nodiscard]] const Metrics& metrics() const { return metrics_; }
  [[nodiscard]] std::optional<uint32_t> node_at(double x, int y) const;
  /// The share of the total that is in or under a match.
  [[nodiscard]] std::optional<double> matched_share() const { return matched_share_; }

 private:
  void move_to(TimeView view);
  void add_node(uint32_t node, const Snapshot& snapshot, Dictionary& dictionary, std::span<Texel> texels, int top);

  const CallTree* tree_ = nullptr;
  const Changes* changes_ = nullptr;
  std::vector<int64_t> starts_;
  std::vector<std::vector<uint32_t>> levels_;  // from left to right
  Pattern search_;
  std::vector<bool> matches_;
  std::optional<double> matched_share_;

  Metrics metrics_;
  TimeView view_;  // its "time" is the metric
  int64_t total_ = 1;
  bool is_whole_ = true;
  int height_ = 0;
  int scroll_ = 0;
  bool is_stale_ = false;
  DisplayList list_;
};

}  // namespace kymo::viewer
