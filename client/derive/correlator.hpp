// Derives the tracks of locks, states, tasks, spans and memory pools from one stream.
//
// Threads record these as plain events and share no table, so tracing adds no contention to the program. The events are
// paired and repaired here, and written as the zones of derived tracks, on which the index, the timeline, Find and the
// list of events work unchanged.
#pragma once

#include "client/derive/locks/locks.hpp"
#include "client/derive/memory/pools.hpp"
#include "client/derive/sequencer.hpp"
#include "client/derive/state_rows.hpp"
#include "client/derive/tasks/flows.hpp"
#include "client/derive/tasks/spans.hpp"
#include "client/derive/tasks/tasks.hpp"

namespace kymo::derive {

/// Extracts the events that span threads (steps) from one stream's blocks, and passes them in order of time to Locks,
/// Tasks, Pools, Spans, Flows and StateRows.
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
  void set_state(NameId variable, std::string_view value, uint32_t site, Nanos time);
  void set_first_states(Nanos time);

  Traces traces_;
  Flows& flows_;
  Sequencer sequencer_;
  Tasks tasks_{context, traces_};
  Locks locks_;
  Pools pools_{context, traces_};
  Spans spans_{context};
  std::unordered_map<NameId, StateRows> states_;
  std::set<std::pair<NameId, NameId>> units_;            // sites' names and units; a state's is its neutral value
  std::vector<std::pair<NameId, NameId>> first_states_;  // variables and their values from before the history
  Nanos time_ = kStartOfTime;
  const Sequencer::Take take_ = [this](const Step& step, RepairPolicy policy) { return take(step, policy); };
};

}  // namespace kymo::derive
