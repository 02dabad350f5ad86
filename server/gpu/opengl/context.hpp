// The GPU zones of one OpenGL context. It is used by the thread on which it is current, so it has no lock.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "server/gpu/opengl/timer_queries.hpp"
#include "server/gpu/opengl/window_images.hpp"
#include "server/gpu/timestamps.hpp"
#include "server/gpu/unique_name.hpp"

/// For what libkymo-opengl.so calls.
#define KYMO_FOR_HOOKS [[gnu::visibility("default")]]

namespace kymo::gpu::opengl {

class Context {
 public:
  /// With `is_hooked`, the hooks tell it of the program's calls, and each frame has a zone around all others.
  Context(Loader loader, bool is_hooked);
  ~Context();
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;

  [[nodiscard]] bool is_hooked() const { return is_hooked_; }
  /// False if the current context is a new one, which has only taken over this one's handle.
  [[nodiscard]] bool has_its_queries() const {
    return !pending_.empty() && !pending_.back().queries.empty() && queries_.is_query(pending_.back().queries[0]);
  }

  KYMO_FOR_HOOKS void begin(kymo_site& site, std::string_view name);
  KYMO_FOR_HOOKS void end();
  /// Reads what is ready, and frees its queries.
  void finish();

  /// The window that it draws to from now on, or 0.
  void set_window(uintptr_t window) { window_ = window; }
  /// Before any command that draws or computes.
  void note_work() {
    if (!is_open_) open();
  }
  /// Before a command that waits for the GPU, and after it.
  KYMO_FOR_HOOKS void before_wait();
  KYMO_FOR_HOOKS void collect(bool is_flushed);
  KYMO_FOR_HOOKS void before_swap(const Swap& swap);
  KYMO_FOR_HOOKS void after_swap(uintptr_t window);
  /// A display list would take in the timestamps.
  void note_display_list(bool is_compiling) { is_compiling_ = is_compiling; }
  /// The program has read GL_GPU_DISJOINT_EXT. Returns what it would have read without Kymo.
  KYMO_FOR_HOOKS bool share_disjoint(bool is_disjoint);

 private:
  /// An outermost zone, with those in it. It is read and reported as one submission.
  struct Tree {
    std::vector<StampedZone> zones;
    std::string names;  // the zones' own, end to end
    std::vector<uint32_t> name_sizes;
    std::vector<uint32_t> queries;
    uint64_t submission = 0;
    int64_t time = 0;
    bool is_disjoint = false;
    bool lacks_queries = false;
  };
  struct OpenZone {
    kymo_site* site = nullptr;
    std::string name;
    size_t index = 0;  // in the open tree
  };
  static constexpr size_t kDeepest = 64;

  KYMO_FOR_HOOKS void open();
  void close();
  FrameMarker& frames_of(uintptr_t window);
  size_t add_zone(kymo_site& site, std::string_view name, size_t depth);
  uint32_t stamp();
  void report(Tree& tree);
  void calibrate();
  void note_disjoint();

  Loader loader_;
  TimerQueries queries_;
  std::optional<WindowImages> images_;  // from the first swap on, with --frame-images
  std::optional<UniqueName> name_;
  kymo_track track_{};
  std::map<uintptr_t, FrameMarker> windows_;
  uintptr_t window_ = 0;
  const bool is_hooked_;
  bool has_swapped_ = false;
  bool is_compiling_ = false;
  bool is_disjoint_for_program_ = false;

  // A swap closes the tree. The zones that are still open go on in the next one.
  bool is_open_ = false;
  Tree tree_;
  std::vector<OpenZone> open_zones_ = std::vector<OpenZone>(kDeepest);
  size_t depth_ = 0;  // those beyond kDeepest are only counted

  std::deque<Tree> pending_;
  std::vector<Tree> spare_;
  std::vector<uint64_t> ticks_;
  int64_t next_poll_ = 0;
  int64_t next_calibration_ = 0;
};

}  // namespace kymo::gpu::opengl
