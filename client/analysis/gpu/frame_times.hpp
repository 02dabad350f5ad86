// Divides frames into the time of the CPU and that of the GPU. With a non-blocking Reader, an answer is complete only
// if the reader has had no cache misses.
//
// A frame's GPU work is what was submitted during the frame, whenever it ran. Its thread is the one that presented, or
// else the one that submitted first.
#pragma once

#include "client/analysis/zones/point_lookup.hpp"

namespace kymo::analysis {

struct FrameTimes {
  Range frame;

  // These add up to the frame's length. They are unknown if the thread's waits were neither marked nor observed.
  std::optional<Nanos> cpu;  // the thread did not wait
  Nanos busy_wait = 0;       // it waited, while the GPU was busy
  Nanos idle_wait = 0;       // it waited, while the GPU had nothing to do
  Nanos other_wait = 0;      // it slept, or was blocked by something other than the GPU and the display

  std::optional<Nanos> gpu;    // how long the frame's work kept any queue busy; none until all of that has arrived
  std::optional<Nanos> delay;  // from its first submit to the start of that work
  Nanos gpu_busy = 0;          // how much of the frame itself the GPU was busy, with any frame's work
  Nanos earlier_busy = 0;      // the part of that which was not the frame's own work
  Nanos untimed = 0;           // work without times may have run for so long, in the frame or up to the end of its work

  bool has_marked_waits = false;  // otherwise the waits are the time in which the thread was blocked
  bool presents = false;          // a wait of this frame was for the display
  uint32_t refresh_rate = 0;      // if this frame and the two before it kept to a display's usual rate

  [[nodiscard]] Nanos length() const { return frame.to - frame.from; }
};

/// Whether the process of the frames has any track of a GPU.
bool has_gpu_work(const Snapshot& snapshot, const Dictionary& dictionary, const Series& frames);

/// The times of frames, which must be of `series` and in order. The cost follows the GPU's work from the first frame
/// to the last, so ask for frames that lie close together.
std::vector<FrameTimes> times_of_frames(Reader& reader, const Snapshot& snapshot, const Series& series,
                                        std::span<const Range> frames);

}  // namespace kymo::analysis
