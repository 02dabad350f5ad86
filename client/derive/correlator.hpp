// Derives the tracks of locks, states, tasks, spans, memory pools and GPUs from one stream.
//
// Threads record these as plain events and share no table, so tracing adds no contention to the program. The events are
// paired and repaired here, and written as the zones of derived tracks, on which the index, the timeline, Find and the
// list of events work unchanged.
#pragma once

#include "client/derive/gpu/gpu_events.hpp"
#include "client/derive/locks/locks.hpp"
#include "client/derive/memory/pools.hpp"
#include "client/derive/received_summary.hpp"
#include "client/derive/sequencer.hpp"
#include "client/derive/state_rows.hpp"
#include "client/derive/tasks/flows.hpp"
#include "client/derive/tasks/spans.hpp"
#include "client/derive/tasks/tasks.hpp"

namespace kymo::derive {

/// Extracts the events that span threads (steps) from one stream's blocks, and passes them in order of time to Locks,
/// Tasks, Pools, Spans, Flows, StateRows and GpuEvents.
class Correlator {
 public:
  Correlator(TrackWriter& writer, SymbolTable& symbols, Flows& flows)
      : context(writer), traces_(context, symbols), flows_(flows), locks_(context, traces_, symbols) {}

  static bool wants(const Block& block);
  /// See Deriver::take_block. This only queues the block's steps.
  void take_block(TrackIndex thread, const Block& block, const std::vector<OpenZone>& stack);
  void take_site(const SiteRecord& site);
  void take_last_values(Bytes body);
  void note_loss() { context.is_partial = flows_.is_partial = true; }

  // In correlator_gaps.cpp.
  void note_gap();
  /// Call it for each of the stream's blocks, after the indexer. The indexer skips a thread's blocks up to its first
  /// checkpoint, and the summary does not cover those.
  void note_block(Bytes body);
  void take_pause(Nanos time);
  /// Takes the body of a `summary` chunk. Returns false if it is damaged.
  bool take_summary(Bytes body);
  /// Applies a summary of which some chunks have come, if there is one.
  void finish_summary();

  /// Processes the queued steps before `time`. All events before `time` must have arrived.
  void catch_up(Nanos time);
  /// If too many steps are queued, processes the oldest and returns true.
  bool make_room();
  void end(Nanos time);
  /// All steps before this time have been processed.
  [[nodiscard]] Nanos time() const { return time_; }

  CorrelationContext context;

 private:
  class ZoneStack;

  void read_text(Step& step, std::string_view text);
  /// Drops the lock and task state of the step's thread, because its earlier events are unknown or it has ended.
  void forget(const Step& step, bool has_ended);
  bool take(const Step& step, RepairPolicy policy);
  bool take_extension(const Step& step, RepairPolicy policy);
  void set_state(NameId variable, std::string_view value, uint32_t site, Nanos time, StateRows::Entry entry);
  void set_first_states(Nanos time);
  /// When the stream's data begins, as far as that is known yet.
  [[nodiscard]] Nanos begin() const { return std::min(context.writer.stream().begin, context.writer.stream().end); }
  /// Calls a function that releases steps from the sequencer.
  void release(const std::function<void()>& release_steps);

  // In correlator_gaps.cpp.
  void pause(Nanos time);
  void cut_states_except(const std::set<NameId>& kept, Nanos time);
  Step step_of(const SummaryRecord& record, TrackIndex thread);
  /// The thread's track, which is declared if it has had no block yet. Returns kNoTrack if no track is left.
  TrackIndex thread_for(uint32_t id, uint32_t system_id, std::string_view name);
  void restore_locks(std::span<const SummaryRecord> records);
  /// Restores states, spans and live blocks.
  void restore_others(std::span<const SummaryRecord> records);
  /// Processes a pause, or a step from `restore_others`.
  void take_without_thread(const Step& step);

  Traces traces_;
  Flows& flows_;
  Sequencer sequencer_;
  Tasks tasks_{context, traces_};
  Locks locks_;
  Pools pools_{context, traces_};
  Spans spans_{context};
  GpuEvents gpu_{context};
  std::unordered_map<NameId, StateRows> states_;
  std::set<std::pair<NameId, NameId>> units_;            // sites' names and units; a state's is its neutral value
  std::vector<std::pair<NameId, NameId>> first_states_;  // variables and their values from before the history
  std::set<NameId> known_states_;                        // the variables that have a value now
  std::optional<ReceivedSummary> summary_;               // while its chunks come
  bool has_past_ = false;                                // steps may be from before the stream's data begins
  Nanos gap_from_ = kStartOfTime;                        // the stream was complete up to here when its latest gap came
  Nanos summarized_until_ = kStartOfTime;                // the time of the latest step from a summary
  Nanos time_ = kStartOfTime;
  const Sequencer::Take take_ = [this](const Step& step, RepairPolicy policy) { return take(step, policy); };
};

}  // namespace kymo::derive
