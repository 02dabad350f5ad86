#include "client/viewer/models/calls/flame.hpp"

#include <cmath>

#include "client/capture/index/pair_map.hpp"
#include "client/viewer/timeline/display/palette.hpp"

namespace kymo::viewer {
namespace {

constexpr uint32_t kNeutral = 0xaab1bd;

/// Red for slower and blue for faster, at full strength for twice or half.
uint32_t color_of_change(double before, double after) {
  if (std::isnan(before) || before == after) return kNeutral;
  const double share = std::min(2 * std::abs(after - before) / std::max(before, after), 1.0);
  return mix(kNeutral, after > before ? 0xf2645a : 0x56a0f5, static_cast<float>(share));
}

}  // namespace

void Flame::set(const CallTree& tree, const Dictionary& dictionary, const Changes* changes) {
  tree_ = &tree;
  changes_ = changes;
  starts_.assign(tree.nodes.size(), 0);
  levels_ = {{0}};
  while (!levels_.back().empty()) {
    std::vector<uint32_t> level;
    for (const uint32_t parent : levels_.back()) {
      int64_t start = starts_[parent];
      for (const uint32_t child : tree.children_of(parent, CallTree::Order::name, dictionary)) {
        if (child == tree.idle_node) continue;
        starts_[child] = std::exchange(start, start + tree.nodes[child].total);
        if (tree.nodes[child].total != 0) level.push_back(child);
      }
    }
    levels_.push_back(std::move(level));
  }
  levels_.pop_back();
  matches_.clear();

  const auto before = static_cast<double>(std::exchange(total_, std::max<int64_t>(tree.active_total(), 1)));
  const auto scaled = [&](double x) {
    return std::llround(static_cast<double>(view_.time_at(x)) / before * static_cast<double>(total_));
  };
  view_.show(is_whole_ ? Range{0, total_} : Range{scaled(0), scaled(view_.width())}, 0);
  is_stale_ = true;
}

void Flame::set_search(const Pattern& search) {
  if (std::exchange(search_, search) == search) return;
  matches_.clear();
  is_stale_ = true;
}

void Flame::resize(int width, int height, float scale) {
  if (width == view_.width() && height == height_ && Metrics(scale) == metrics_) return;
  view_.resize(width);
  if (is_whole_) view_.show({0, total_}, 0);
  height_ = height;
  metrics_ = Metrics(scale);
  is_stale_ = true;
}

void Flame::move_to(TimeView view) {
  is_whole_ = view.scale() * view.width() >= static_cast<double>(total_);
  if (is_whole_) view.show({0, total_}, 0);
  view.pan(std::max(view.x_of(0), 0.0) + std::min(view.x_of(total_) - view.width(), 0.0));
  view_ = view;
  is_stale_ = true;
}

void Flame::zoom(double x, double factor) {
  TimeView view = view_;
  view.zoom(x, factor);
  move_to(view);
}

void Flame::pan(double across, int down) {
  scroll_ += down;
  TimeView view = view_;
  view.pan(across);
  move_to(view);
}

void Flame::show_all() {
  view_.show({0, total_}, 0);
  scroll_ = 0;
  is_whole_ = is_stale_ = true;
}

void Flame::zoom_to(uint32_t node) {
  if (node == 0) return show_all();
  TimeView view = view_;
  view.show({starts_[node], starts_[node] + tree_->nodes[node].total}, 0.02);
  move_to(view);
  scroll_ = (static_cast<int>(tree_->nodes[node].depth) - 2) * metrics_.row;
}

std::optional<uint32_t> Flame::node_at(double x, int y) const {
  const auto depth = static_cast<size_t>((y + scroll_) / metrics_.row);
  if (y < 0 || depth >= levels_.size()) return std::nullopt;
  const std::vector<uint32_t>& level = levels_[depth];
  const int64_t value = view_.time_at(x + 0.5);
  const auto after =
      std::partition_point(level.begin(), level.end(), [&](uint32_t node) { return starts_[node] <= value; });
  return after != level.begin() && value < starts_[after[-1]] + tree_->nodes[after[-1]].total ? std::optional(after[-1])
                                                                                              : std::nullopt;
}

void Flame::add_node(uint32_t node, const Snapshot& snapshot, Dictionary& dictionary, std::span<Texel> texels,
                     int top) {
  const TreeNode& it = tree_->nodes[node];
  const double left = view_.x_of(starts_[node]);
  const double right = view_.x_of(starts_[node] + it.total);
  const auto first = static_cast<int>(std::clamp<double>(std::round(left), 0, list_.width - 1));
  const int end = std::max(static_cast<int>(std::min<double>(std::round(right), list_.width)), first + 1);
  const bool is_match = !matches_.empty() && matches_[node];
  const auto busy = static_cast<uint32_t>(255 * std::min(right - left, 1.0));
  if (end == first + 1 && !is_match &&
      (busy < texels[first].first >> 24U || (texels[first].second & Texel::kMatch) != 0))
    return;

  const bool has_name = node != 0 && (it.key & kThreadKey) == 0;
  const uint32_t color = changes_ != nullptr ? color_of_change((*changes_)[node].first, (*changes_)[node].second)
                         : has_name          ? color_of_name(dictionary, it.key)
                                             : kNeutral;
  // A node with callees that are not loaded yet is striped.
  const uint32_t flags = (has_name ? it.key & Texel::kNameBits : Texel::kNameBits) | Texel::kFilled | Texel::kOwnColor |
                         (is_match ? Texel::kMatch : 0) | (it.is_cut ? Texel::kAlert : 0);
  std::fill(texels.begin() + first, texels.begin() + end, Texel{color | busy << 24U, flags});
  texels[first].second |= Texel::kBegins;
  texels[end - 1].second |= Texel::kEnds;
  if (end - first < metrics_.least_label) return;
  list_.texts.push_back({first + metrics_.padding * 2 / 3, end - metrics_.padding / 2, top,
                         is_dark(color) ? TextColor::on_dark : TextColor::on_light,
                         node == 0 ? "all" : one_line(name_of(it.key, snapshot, dictionary)),
                         has_name ? it.key : kNoName, is_match});
}

bool Flame::update(const Snapshot& snapshot, Dictionary& dictionary) {
  if (tree_ == nullptr || height_ <= 0 || !std::exchange(is_stale_, false)) return false;
  if (search_.is_empty()) matched_share_.reset();
  if (!search_.is_empty() && matches_.empty()) {
    int64_t matched = 0;
    PairMap match_states;
    std::vector<bool> is_covered(tree_->nodes.size());
    matches_.resize(is_covered.size());
    for (size_t node_index = 1; node_index < matches_.size(); ++node_index) {
      const TreeNode& node = tree_->nodes[node_index];
      uint32_t& match_state = match_states(node.key, 0);
      if (match_state == 0) match_state = search_.matches(name_of(node.key, snapshot, dictionary)) ? 1 : 2;
      matches_[node_index] = match_state == 1;
      is_covered[node_index] = matches_[node_index] || is_covered[node.parent];
      if (matches_[node_index] && !is_covered[node.parent]) matched += node.total;
    }
    matched_share_ = static_cast<double>(matched) / static_cast<double>(total_);
  }

  const int row = metrics_.row;
  scroll_ = std::clamp(scroll_, 0, std::max(static_cast<int>(levels_.size()) * row - height_, 0));
  list_ = {.width = view_.width(), .bottom = height_, .shows_matches = !search_.is_empty()};
  const Range range = view_.range();
  for (int depth = scroll_ / row; depth < std::ssize(levels_) && depth * row < scroll_ + height_; ++depth) {
    const std::vector<uint32_t>& level = levels_[depth];
    const std::span<Texel> texels = list_.add_strip({depth * row - scroll_, row - 1, StripKind::zones, 0});
    auto node = std::partition_point(level.begin(), level.end(), [&](uint32_t each) {
      return starts_[each] + tree_->nodes[each].total <= range.from;
    });
    for (; node != level.end() && starts_[*node] < range.to - 1; ++node)
      add_node(*node, snapshot, dictionary, texels, depth * row - scroll_);
  }
  return true;
}

}  // namespace kymo::viewer
