#pragma once

#include "client/derive/locks/locks.hpp"
#include "client/derive/memory/pools.hpp"
#include "client/derive/sequencer.hpp"
#include "client/derive/state_rows.hpp"
#include "client/derive/tasks/flows.hpp"
#include "client/derive/tasks/spans.hpp"
#include "client/derive/tasks/tasks.hpp"

namespace kymo::derive {

/// Takes the events that span threads out of one stream's blocks, and gives them in order to the parts that follow
/// them.
class Correlator {
 public:
  Correlator(TrackWriter& writer, SymbolTable& symbols, Flows& flows)
      : context(writer), traces_(context, symbols), flows_(flows) {}

  static bool wants(const Block& block);
  /// As Deriver::take_block. It only keeps the steps.
  void take_block(TrackIndex thread, const Block& block, const std::vector<OpenZone>& stack);
  void take_site(const SiteRecord& site);
  void take_last_values(Bytes body);
  void note_loss() { context.is_partial = flows_.is_partial = true; }

  /// All before that time has come.
  void catch_up(Nanos time);
  /// Goes on with the oldest steps if there are too many, and then returns true.
  bool make_room();
  void end(Nanos time);
  /// All before this has been taken.
  [[nodiscard]] Nanos time() const { return time_; }

  CorrelationContext context;

 private:
  class ZoneStack;

  void read_text(Step& step, std::string_view text);
  /// What its thread did before the step is not known, or the thread has ended.
  void forget(const Step& step, bool has_ended);
  bool take(const Step& step, RepairPolicy policy);
  void set_state(NameId variable, std::string_view value, uint32_t site, Nanos time);
  void set_first_states(Nanos time);

  Traces traces_;
  Flows& flows_;
  Sequencer sequencer_;
  Tasks tasks_{context, traces_};
  Locks locks_{context, traces_};
  Pools pools_{context, traces_};
  Spans spans_{context};
  std::unordered_map<NameId, StateRows> states_;
  std::set<std::pair<NameId, NameId>> units_;            // sites' names and units; a state's is its neutral value
  std::vector<std::pair<NameId, NameId>> first_states_;  // from before the history
  Nanos time_ = kStartOfTime;
  const Sequencer::Take take_ = [this](const Step& step, RepairPolicy policy) { return take(step, policy); };
};

}  // namespace kymo::derive
