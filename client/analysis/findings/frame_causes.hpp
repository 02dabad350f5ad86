// Finds why one frame took longer than typical frames do: a lock, a busy machine, or the program's zones.
#pragma once

#include <map>

#include "client/analysis/findings/lock_users.hpp"

namespace kymo::analysis::checks {

/// A name's self time in a slow frame, and its median over typical frames.
struct FrameDifference {
  NameId name = 0;
  double time = 0;
  double usual = 0;
};

struct FrameCause {
  enum class Kind : uint8_t {
    lock,
    zone,
    unzoned,  // no zone accounts for the time
    machine,  // threads waited for cores that the process was not using
  };

  Kind kind = Kind::unzoned;
  bool knows_scheduling = false;
  bool is_work = false;                      // the process used more CPU time, and `differences` are of that
  std::vector<FrameDifference> differences;  // the greatest increase first
  // Of a lock.
  std::string lock;
  LockZone wait;
  WaitCause wait_cause;
};

/// Compares the slow frames of one process with its typical frames.
class FrameCauses {
 public:
  /// `typical` are a few frames of about the `median` length.
  FrameCauses(Context& context, ProcessIndex process, std::vector<Range> typical, double median);

  FrameCause cause_of(Range frame);
  /// The longest zone of that name in the frame.
  std::optional<FindingPlace> longest_zone(std::string label, NameId name, Range frame);

 private:
  /// What the process's threads did together.
  struct CoreUse {
    double running = 0;  // summed over the threads
    double starved = 0;  // while a thread wanted a core, and the process did not have all of them
  };
  using SelfTimes = std::map<NameId, double>;

  std::optional<CoreUse> core_use_in(Range frame);
  bool find_lock(Range frame, FrameCause& cause);
  SelfTimes self_times_in(Range frame, bool is_cpu_time);
  std::vector<FrameDifference> differences_in(Range frame, bool is_cpu_time);

  Context& context_;
  std::vector<Range> typical_;
  double median_;
  Scope zones_;
  std::vector<TrackIndex> schedules_;
  std::vector<LockUsers> locks_;
  std::optional<CoreUse> usual_use_;
  std::array<std::vector<SelfTimes>, 2> usual_times_;  // wall and CPU time, for each typical frame; filled on demand
};

}  // namespace kymo::analysis::checks
