#pragma once

#include <queue>

#include "client/derive/correlation_context.hpp"
#include "client/derive/tasks/open_flows.hpp"

namespace kymo::derive {

/// Joins the steps of each flow with causal links. The steps may be in any of a capture's streams.
///
/// Where streams come over the network, the order of times is not quite that of events, and a stream may come late. A
/// flow's begin is then still taken first and its end last, as far as that can explain it.
class Flows {
 public:
  /// Queues a step. `context` is the index of the step's thread or task. A step continues a flow that its own `owner`
  /// has begun, if there is one, since unrelated programs may use the same ids.
  void add(const Step& step, NameId name, TrackIndex context, uint32_t owner);
  [[nodiscard]] bool has_steps() const { return !steps_.empty() || !early_.empty(); }
  /// Processes the steps before `until`, and any further steps for which there is no room. `context` may belong to any
  /// open stream.
  void release(Nanos until, CorrelationContext& context);
  /// For streams from the network, before `release`. Their clocks may disagree by `skew`, and a silent stream may yet
  /// send steps from `complete` on.
  void allow_for(Nanos skew, Nanos complete);

  bool is_partial = false;

 private:
  struct FlowStep {
    Nanos turn = 0;
    uint64_t serial = 0;
    Nanos time = 0;
    NamedId key;
    TrackIndex context{0};
    uint32_t owner = 0;
    Phase phase = Phase::begin;
    bool has_waited = false;  // for its flow's begin
    bool is_put_off = false;  // an end, which is also in `last_`

    bool operator<(const FlowStep& other) const {
      return std::pair(turn, serial) > std::pair(other.turn, other.serial);
    }
  };
  struct Source {
    TrackIndex context{0};
    TrackIndex first_context = kNoTrack;  // set, with the time, for a flow whose begin has not been seen
    Nanos time = 0;
    Nanos first_time = 0;
  };

  /// Puts the step off, or else calls `take`.
  void order(FlowStep step, CorrelationContext& context);
  void take(FlowStep step, CorrelationContext& context);
  /// Takes the ends with that key that have been put off.
  void take_ends(const NamedId& key, CorrelationContext& context);
  /// Makes a begin that has come late the start of the steps that came without it. Returns false if there are none.
  bool adopt(const FlowStep& begin, CorrelationContext& context);
  /// Queues the early steps of a flow again, as far as they are from `from` to before `to`.
  void recall(const NamedId& key, Nanos from, Nanos to, Nanos turn);
  /// Does that for those whose begin cannot come any more. Returns whether there may have been any.
  bool recall_overdue(Nanos until);

  std::priority_queue<FlowStep> steps_;
  uint64_t serial_ = 0;
  OpenFlows<NamedId, Source> open_;

  bool has_peers_ = false;
  Nanos skew_ = 0;
  Nanos complete_ = kEndOfTime;
  std::multimap<std::pair<NamedId, Nanos>, FlowStep> early_;  // those that wait for their flow's begin, by key and time
  std::priority_queue<FlowStep> early_by_time_;               // the same, and some that have been recalled
  std::multimap<NamedId, FlowStep> last_;                     // ends that wait for other machines' steps
};

}  // namespace kymo::derive
