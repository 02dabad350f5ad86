// Names for the tracks of queues and contexts, and for the frames of windows.
#pragma once

#include <kymo/kymo.h>

#include <string>

namespace kymo::gpu {

/// `base`, or while that is taken, "base 2" and so on. A name is free again when its owner has gone, so a program that
/// creates its context anew stays on one track.
class UniqueName {
 public:
  explicit UniqueName(const std::string& base);
  ~UniqueName();
  UniqueName(const UniqueName&) = delete;
  UniqueName& operator=(const UniqueName&) = delete;

  [[nodiscard]] const char* c_str() const { return name_.c_str(); }

 private:
  std::string name_;
};

/// The frames of one window.
class FrameMarker {
 public:
  explicit FrameMarker(const std::string& base) : name_(base), site_(kymo_named_site(name_.c_str(), "")) {}

  /// Starts the first frame, unless an earlier window of this name has had frames.
  void start() {
    if (__atomic_load_n(&site_->id, __ATOMIC_RELAXED) == 0) mark();
  }
  void mark() { kymo_frame(site_); }

 private:
  UniqueName name_;
  kymo_site* site_;
};

}  // namespace kymo::gpu
