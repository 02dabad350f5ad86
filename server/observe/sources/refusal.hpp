// Explains why perf events were refused, and what would allow them.
#pragma once

#include <cerrno>

#include "common/format/observation.hpp"

namespace kymo::sources {

/// Stands for a failed mmap of a ring, whose own EPERM would be taken for a refusal of the event.
constexpr int kNoLockedMemory = ENOBUFS;

/// How many seccomp filters apply to the calling thread; before Linux 5.9, 1 for any number. -1 if /proc is missing.
int64_t count_seccomp_filters();

/// Whether a seccomp filter applies to this process. One may kill it for a system call that it did not expect.
bool is_filtered();

struct Refusal {
  int error = 0;                  // an errno from an EventSet
  bool needs_privileges = false;  // the events were for the whole machine
  int paranoid = 0;               // kernel.perf_event_paranoid
  bool is_filtered = false;

  /// With the settings of this machine and this process.
  static Refusal here(int error, bool needs_privileges = false);

  /// The cause, and the remedy.
  [[nodiscard]] std::array<char, 280> explain() const;
};

/// Observes a note: the text `what`, then the cause of the refusal, and the setting that would allow the events.
/// `error` is an errno from an EventSet.
void note_refusal(Observe observe, uint32_t code, const char* what, int error, bool needs_privileges = false);

}  // namespace kymo::sources
