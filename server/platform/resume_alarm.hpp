// Wakes an idle server when the machine resumes from a suspend, so that it reads the clocks at that very moment.
#pragma once

namespace kymo::server {

/// A timer that never expires. The kernel cancels it whenever the wall clock steps, as that does at each resume.
class ResumeAlarm {
 public:
  /// Where this fails, the clock finds a suspend from the events alone.
  void open();
  void close();

  /// To poll for reading, or -1.
  [[nodiscard]] int descriptor() const { return descriptor_; }
  /// For when the descriptor is ready. Returns whether the alarm has gone off, and sets it for the next resume.
  bool acknowledge();

 private:
  int descriptor_ = -1;
};

}  // namespace kymo::server
