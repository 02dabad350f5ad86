#include "client/derive/tasks/flows.hpp"

#include "client/derive/shedding.hpp"

namespace kymo::derive {
namespace {

constexpr size_t kMostAtOnce = size_t{1} << 20U;

}  // namespace

void Flows::add(const Step& step, NameId name, TrackIndex context) {
  if (step.phase() <= Phase::end)
    steps_.push({step.time, serial_++, step.time, {name, step.key()}, context, step.phase()});
}

void Flows::allow_for(Nanos skew, Nanos complete) {
  skew_ = std::max(skew_, skew);
  complete_ = complete;
}

void Flows::recall(const NamedId& key, Nanos from, Nanos to, Nanos turn) {
  for (auto each = early_.lower_bound({key, from}); each != early_.end() && each->first < std::pair(key, to);
       each = early_.erase(each)) {
    each->second.turn = std::max(each->second.time, turn);
    each->second.serial = serial_++;
    steps_.push(each->second);
  }
}

void Flows::release(Nanos until, CorrelationContext& context) {
  for (; !early_by_time_.empty(); early_by_time_.pop()) {
    const FlowStep& oldest = early_by_time_.top();
    if (oldest.time + skew_ >= complete_ && early_by_time_.size() <= kMostAtOnce / 4) break;
    recall(oldest.key, oldest.time, oldest.time + 1, oldest.time);
  }
  while (!steps_.empty() && (steps_.top().turn < until || steps_.size() > kMostAtOnce)) {
    const FlowStep step = steps_.top();
    steps_.pop();
    take(step, context);
  }
}

void Flows::take(FlowStep step, CorrelationContext& context) {
  const auto flow = open_.find({step.key, 0}, step.phase, [](const Source&) {});
  const bool begins = step.phase == Phase::begin;
  const bool fits = begins != flow.has_value();
  if (begins) recall(step.key, step.time - skew_, kEndOfTime, step.turn);
  if (!fits && !begins && step.time + skew_ >= complete_ && !std::exchange(step.has_waited, true)) {
    early_.emplace(std::pair(step.key, step.time), step);
    return early_by_time_.push(step);
  }
  if (!fits && step.turn == step.time) {
    step.turn += kClockSlack;
    return steps_.push(step);
  }
  if (!fits && !is_partial)
    context.repair(begins ? Problem::reused_id : Problem::end_without_flow, step.context, step.time);
  if (flow) {
    const Source previous = open_.advance(*flow, step.phase, {step.context, step.time});
    if (begins) return;
    return context.link({.from = previous.context,
                         .from_time = previous.time,
                         .to = step.context,
                         .to_time = step.time,
                         .name = context.text(step.key.name)});
  }
  if (step.phase == Phase::end) return;
  if (open_.steps.size() == kMostAtOnce) {
    is_partial = true;
    shed_oldest(open_.steps, [&](const auto& key, const Source&) {
      context.note_limit("over 1,048,576 flows are open, so the oldest named '{}' get no further arrow",
                         context.text(key.first.name));
    });
  }
  open_.steps[{step.key, 0}] = {step.context, step.time};
}

}  // namespace kymo::derive
