#pragma once

#include <queue>

#include "client/derive/correlation_context.hpp"
#include "client/derive/tasks/open_flows.hpp"

namespace kymo::derive {

/// Joins the steps of each flow with causal links. The steps may be in any of a capture's streams.
class Flows {
 public:
  /// Queues a step. `context` is the index of the step's thread or task.
  void add(const Step& step, NameId name, TrackIndex context);
  [[nodiscard]] bool has_steps() const { return !steps_.empty() || !early_.empty(); }
  /// Processes the steps before `until`, and any further steps for which there is no room. `context` may belong to any
  /// open stream.
  void release(Nanos until, CorrelationContext& context);
  /// For streams from several machines, before `release`. Their clocks may disagree by `skew`, and a silent stream may
  /// yet send steps from `complete` on. A step whose flow has not begun waits for as long as either could explain that.
  void allow_for(Nanos skew, Nanos complete);

  bool is_partial = false;

 private:
  struct FlowStep {
    Nanos turn = 0;
    uint64_t serial = 0;
    Nanos time = 0;
    NamedId key;
    TrackIndex context{0};
    Phase phase = Phase::begin;
    bool has_waited = false;

    bool operator<(const FlowStep& other) const {
      return std::pair(turn, serial) > std::pair(other.turn, other.serial);
    }
  };
  struct Source {
    TrackIndex context{0};
    Nanos time = 0;
  };

  void take(FlowStep step, CorrelationContext& context);
  /// Queues the early steps of a flow again, as far as they are from `from` to before `to`.
  void recall(const NamedId& key, Nanos from, Nanos to, Nanos turn);

  std::priority_queue<FlowStep> steps_;
  std::multimap<std::pair<NamedId, Nanos>, FlowStep> early_;  // those that wait for their flow's begin, by key and time
  std::priority_queue<FlowStep> early_by_time_;               // the same, and some that have been recalled
  Nanos skew_ = 0;
  Nanos complete_ = kEndOfTime;
  uint64_t serial_ = 0;
  OpenFlows<NamedId, Source> open_;  // all with one owner, since a program's ids hold across its processes
};

}  // namespace kymo::derive
