#include "server/gpu/opengl/context.hpp"

#include <algorithm>
#include <utility>

#include "server/gpu/call_zones.hpp"

namespace kymo::gpu::opengl {
namespace {

constinit kymo_site frame_site = site_named("frame");
/// For commands that no swap has followed.
constinit kymo_site commands_site = site_named("commands");

/// Asking for a result makes the driver flush. Commands of this age have usually been flushed anyway.
constexpr int64_t kFlushedAge = 20'000'000;
constexpr int64_t kPollInterval = 5'000'000;
/// A tree is closed early at this many timestamps, and at this age if only the frame's zone is open.
constexpr size_t kMostStamps = 1 << 15;
constexpr int64_t kOldestTree = 1'000'000'000;
/// Nothing tells when a window is closed, so beyond this many one is forgotten.
constexpr size_t kMostWindows = 16;

}  // namespace

Context::Context(Loader loader, bool is_hooked) : loader_(loader), queries_(loader), is_hooked_(is_hooked) {}

Context::~Context() {
  if (is_open_) pending_.push_back(std::move(tree_));
  for (const Tree& tree : pending_) kymo_track_fault(&track_, KYMO_FAULT_UNREAD, tree.submission);
  if (name_) kymo_track_complete(&track_, kymo_now());
}

uint32_t Context::stamp() {
  if (is_compiling_) return kNoStamp;
  const uint32_t query = queries_.stamp();
  tree_.lacks_queries |= query == 0;
  if (query == 0) return kNoStamp;
  tree_.queries.push_back(query);
  return static_cast<uint32_t>(tree_.queries.size() - 1);
}

size_t Context::add_zone(kymo_site& site, std::string_view name, size_t depth) {
  tree_.zones.push_back(
      {.site = &site, .level = static_cast<uint32_t>(depth + (is_hooked_ ? 1 : 0)), .begin = stamp()});
  tree_.names += name;
  tree_.name_sizes.push_back(static_cast<uint32_t>(name.size()));
  return tree_.zones.size() - 1;
}

void Context::open() {
  if (is_compiling_) return;
  if (!name_) {
    kymo_track_create(&track_, name_.emplace("OpenGL").c_str(), KYMO_TRACK_GPU, 1, queries_.bits());
    is_disjoint_for_program_ |= queries_.take_disjoint();
    calibrate();
  }
  if (!spare_.empty()) {
    tree_ = std::move(spare_.back());
    spare_.pop_back();
  }
  if (window_ != 0) frames_of(window_);
  is_open_ = true;
  tree_.time = kymo_now();
  if (!is_hooked_ && tree_.time >= next_poll_) collect(false);
  tree_.submission = kymo_track_submit(&track_);
  if (is_hooked_) add_zone(commands_site, {}, 0);
  for (size_t index = 0; index < std::min(depth_, kDeepest); ++index)
    open_zones_[index].index = add_zone(*open_zones_[index].site, open_zones_[index].name, index + 1);
}

void Context::close() {
  if (!std::exchange(is_open_, false)) return;
  if (is_hooked_ || depth_ != 0) {
    const uint32_t end = stamp();
    if (is_hooked_) tree_.zones[0].end = end;
    for (size_t index = 0; index < std::min(depth_, kDeepest); ++index) tree_.zones[open_zones_[index].index].end = end;
  }
  pending_.push_back(std::exchange(tree_, {}));
}

void Context::begin(kymo_site& site, std::string_view name) {
  if (tree_.zones.size() * 2 >= kMostStamps) {
    close();
    collect(false);
  }
  note_work();
  if (++depth_ > kDeepest) return;
  OpenZone& zone = open_zones_[depth_ - 1];
  zone.site = &site;
  zone.name = name;
  if (is_open_) zone.index = add_zone(site, name, depth_);
}

void Context::end() {
  if (depth_ == 0 || --depth_ >= kDeepest || !is_open_) return;
  const uint32_t end = stamp();
  tree_.zones[open_zones_[depth_].index].end = end;
  if (depth_ != 0) return;
  if (!is_hooked_) {
    close();
  } else if (kymo_now() - tree_.time > kOldestTree) {
    close();
    collect(false);
  }
}

void Context::before_wait() {
  // In a context that swaps, a wait is part of the frame.
  if (depth_ == 0 && (!has_swapped_ || kymo_now() - tree_.time > kOldestTree)) close();
}

FrameMarker& Context::frames_of(uintptr_t window) {
  if (const auto known = windows_.find(window); known != windows_.end()) return known->second;
  if (windows_.size() == kMostWindows) windows_.erase(windows_.begin());
  FrameMarker& frames = windows_.try_emplace(window, "swap").first->second;
  frames.start();
  return frames;
}

void Context::before_swap(const Swap& swap) {
  frames_of(swap.window);
  has_swapped_ = true;
  if (is_open_) tree_.zones[0].site = &frame_site;
  close();
  if (!wants_frame_images()) return;
  if (is_compiling_) return report_missing_image("a display list was being compiled at the swap");
  if (!images_) images_.emplace(loader_, swap.is_egl);
  images_->take(swap);
}

void Context::after_swap(uintptr_t window) {
  frames_of(window).mark();
  collect(true);
}

void Context::finish() {
  close();
  collect(true);
  queries_.delete_queries();
}

void Context::collect(bool is_flushed) {
  if (images_ && is_flushed) images_->collect();
  if (pending_.empty() || is_compiling_) return;
  const int64_t now = kymo_now();
  next_poll_ = now + kPollInterval;
  if (now >= next_calibration_) calibrate();
  size_t count = 0;
  for (; !pending_.empty() && (is_flushed || now - pending_.front().time > kFlushedAge); ++count) {
    Tree& tree = pending_.front();
    ticks_.assign(tree.queries.size(), kMissingTicks);
    if (!queries_.read(tree.queries, ticks_)) break;
    if (queries_.take_disjoint()) {
      is_disjoint_for_program_ = true;
      note_disjoint();
    }
    report(tree);
    queries_.give_back(tree.queries);
    tree.zones.clear();
    tree.names.clear();
    tree.name_sizes.clear();
    tree.queries.clear();
    tree.is_disjoint = tree.lacks_queries = false;
    spare_.push_back(std::move(tree));
    pending_.pop_front();
  }
  if (count == 0) return;
  kymo_track_complete(&track_, !pending_.empty() ? pending_.front().time : is_open_ ? tree_.time : now);
}

void Context::report(Tree& tree) {
  if (queries_.bits() == 0) return kymo_track_fault(&track_, KYMO_FAULT_NO_TIMESTAMPS, tree.submission);
  if (tree.is_disjoint) return kymo_track_fault(&track_, KYMO_FAULT_DISJOINT, tree.submission);
  std::string_view names = tree.names;
  for (size_t index = 0; index < tree.zones.size(); ++index) {
    tree.zones[index].name = names.substr(0, tree.name_sizes[index]);
    names.remove_prefix(tree.name_sizes[index]);
  }
  const bool is_lost = !ticks_.empty() && ticks_.back() == kMissingTicks;
  report_zones(track_, tree.submission, tree.zones, ticks_,
               is_lost              ? KYMO_FAULT_LOST
               : tree.lacks_queries ? KYMO_FAULT_FULL
                                    : KYMO_FAULT_NOT_TIMED);
}

void Context::calibrate() {
  const int64_t before = kymo_now();
  next_calibration_ = before + kCalibrationInterval;
  if (const std::optional<uint64_t> ticks = queries_.now()) kymo_track_calibrate(&track_, *ticks, before, kymo_now());
}

void Context::note_disjoint() {
  for (Tree& tree : pending_) tree.is_disjoint = true;
  tree_.is_disjoint = is_open_;
  next_calibration_ = 0;
}

bool Context::share_disjoint(bool is_disjoint) {
  if (is_disjoint) note_disjoint();
  return std::exchange(is_disjoint_for_program_, false) || is_disjoint;
}

}  // namespace kymo::gpu::opengl
