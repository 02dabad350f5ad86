// In-process observation: context switches, samples and charts. Unlike the client's watcher, which observes a launched
// program from outside, the server has the past from before a client connects, and works for a remote client.
#pragma once

#include "server/observe/sources/charts.hpp"
#include "server/observe/sources/jit_map.hpp"
#include "server/observe/sources/kernel.hpp"
#include "server/observe/timer_sampler.hpp"
#include "server/record/recording.hpp"

namespace kymo::server {

/// Observes the server's own process, into the history. Only the server's thread uses it.
class Observer {
 public:
  Observer(Recording& recording, const Settings& settings) : recording_(recording), settings_(settings) {}

  /// Starts and stops sources to match the request, and collects their observations. `observe_options` are those of all
  /// readers together.
  void work(bool has_readers, const ObserveOptions& observe_options, bool is_woken);
  /// Brings all that has happened so far into the history. Returns false when the history has no room for now.
  bool flush();
  /// Writes a chunk with what a new reader may have missed: notes, threads' names and code.
  void greet(ByteWriter& out);
  void stop();
  /// Closes the inherited descriptors, in a forked child.
  void abandon();

  /// It turns readable when `work` is needed. -1 for none.
  [[nodiscard]] int descriptor() const { return kernel_.descriptor(); }
  /// When `work` is needed in any case; usually never.
  [[nodiscard]] Nanos due() const;

 private:
  struct Note {
    uint32_t code;
    std::array<char, 400> text;
  };

  sources::Subject subject();
  void watch_threads();
  [[nodiscard]] Observation setup();
  void set_sampling(const ObserveOptions& observe_options);
  void start_sampling(Counter counter);
  void set_charts(const ObserveOptions& observe_options);
  void observe_present(Observe observe, bool has_threads);
  void collect(const Observation& observation);
  void drain();
  bool commit();

  Recording& recording_;
  const Settings& settings_;
  struct Collector {
    Observer* observer;
    void operator()(const Observation& observation) const { observer->collect(observation); }
  } collect_{this};

  bool is_watching_ = false;
  int refusal_ = 0;  // the errno of the perf events
  ObserveOptions sampled_{.counters = 0};
  uint32_t sample_source_ = 0;  // the flags of a setup that say where CPU-clock samples come from
  Nanos sampled_since_ = 0;
  Nanos refresh_after_ = kEndOfTime;  // switches were lost until then
  uint32_t charted_ = 0;
  Nanos next_scan_ = 0;
  List<int> threads_;
  std::array<uint64_t, kMaxSampleDepth> online_cores_{};
  List<Note> notes_;
  sources::Kernel kernel_;
  sources::Charts charts_;
  sources::JitMap jit_map_;
  TimerSampler timer_sampler_;

  ObservationWriter writer_;
  Storage<uint8_t> chunk_;
  uint64_t sequence_ = 0;
  Nanos until_ = 0;
};

}  // namespace kymo::server
