// Turns the kernel's scheduler tracepoints, which perf and Perfetto both record, into observations.
#pragma once

#include <map>
#include <unordered_map>

#include "client/formats/builder/builder.hpp"
#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// By a tracepoint's `common_flags`. A wake-up from an interrupt is not the doing of the thread that was running.
constexpr bool is_in_interrupt(uint64_t flags) {
  constexpr uint64_t kHardOrSoft = 0x18;
  return (flags & kHardOrSoft) != 0;
}

/// Takes switches and wake-ups in any order. A tracepoint knows only thread ids, so their processes are told apart.
class ImportSchedule {
 public:
  /// As the leaving thread of a switch: whichever the core's previous switch brought in.
  static constexpr uint32_t kWhoeverRuns = UINT32_MAX;

  explicit ImportSchedule(Builder& builder) : builder_(builder) {}

  void set_process(uint32_t thread, uint32_t pid);
  /// A thread whose process is not known stands for one of its own.
  [[nodiscard]] uint32_t process_of(uint32_t thread) const;
  /// The name with the latest time is kept.
  void set_name(uint32_t thread, std::string_view name, Nanos time = kStartOfTime);
  /// `command` has a zero byte after each argument, and its first is the process's name.
  void set_command(uint32_t pid, uint32_t parent, std::string_view command);
  [[nodiscard]] std::string_view name_of(uint32_t thread) const;

  /// `state` is the tracepoint's `prev_state`.
  void add_switch(Nanos time, uint32_t core, uint32_t leaving, uint64_t state, uint32_t coming);
  /// `flags` are the tracepoint's `common_flags`.
  void add_wakeup(Nanos time, uint32_t core, uint32_t thread, uint64_t flags);
  /// The core's events after `time` are missing, up to its next switch.
  void add_loss(Nanos time, uint32_t core);

  [[nodiscard]] bool has_switches() const { return has_switches_; }
  /// Gives the observations to the builder. The caller adds the setup.
  Status finish();

 private:
  struct Task {
    uint32_t pid = 0;
    std::string name;
    Nanos named_at = kStartOfTime;
    std::string command;  // of a main thread
    uint32_t parent = 0;
    std::optional<Nanos> left_at;
    bool is_announced = false;
  };
  struct Core {
    std::optional<uint32_t> thread;  // 0 is the idle thread
    Nanos since = 0;
    bool has_gaps = false;
  };

  /// Null past the limit on threads.
  Task* task_for(uint32_t thread);
  void add(const ImportEvent& event, uint32_t core);
  void announce(uint32_t pid, uint32_t thread);
  void observe(Observed kind, Nanos time, uint32_t thread, uint32_t core = kNoCore, int64_t number = 0);
  void take_switch(const ImportEvent& event);

  Builder& builder_;
  Status status_;
  Sorter events_{size_t{16} << 20U, status_};
  std::unordered_map<uint32_t, Task> tasks_;
  std::map<uint32_t, Core> cores_;
  bool has_switches_ = false;
};

}  // namespace kymo::formats
