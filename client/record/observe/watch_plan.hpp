// What a watcher is to observe.
#pragma once

#include <functional>
#include <set>

#include "client/record/observe/timers/timer_rings.hpp"
#include "client/symbols/native/module.hpp"
#include "common/format/observation.hpp"

namespace kymo::record {

struct WatchPlan {
  ObserveOptions observe_options;
  bool samples_only_without_kymo = false;
  bool ignores_kymo = false;  // the program's own server is off, or cannot be reached
  bool has_scheduling = true;
  bool has_system = false;  // other processes and interrupts too
  bool is_live = false;     // a live view shows the data
  SymbolSearchPaths search_paths;
  bool is_traced = false;  // under --locks, --memory or --gpu
  bool traces_gpu = false;
  bool shows_interpreter = false;  // the native frames of an interpreter itself
  int refusal = 0;                 // from `try_perf_events`
  // The rings of a program that has libkymo-sampler.so, or else the reason why it has not, as the end of a sentence.
  RingSource timer_rings;
  std::string why_no_timer;
  bool expects_kymo = false;  // the program's file links Kymo
  std::set<int> served;       // the pids of joined processes that send their own streams
  /// Gets the pid and the name of each thread that is found or renamed, on the watcher's thread. May be empty.
  std::function<void(int, std::string_view)> on_thread_name;
};

}  // namespace kymo::record
