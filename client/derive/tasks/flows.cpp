#include "client/derive/tasks/flows.hpp"

#include "client/derive/shedding.hpp"

namespace kymo::derive {
namespace {

constexpr size_t kMostAtOnce = size_t{1} << 20U;

}  // namespace

void Flows::add(const Step& step, NameId name, TrackIndex context, uint32_t owner) {
  if (step.phase() <= Phase::end)
    steps_.push({step.time, serial_++, step.time, {name, step.key()}, context, owner, step.phase()});
}

void Flows::allow_for(Nanos skew, Nanos complete) {
  has_peers_ = true;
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

bool Flows::recall_overdue(Nanos until) {
  const size_t before = early_by_time_.size();
  for (; !early_by_time_.empty(); early_by_time_.pop()) {
    const FlowStep& oldest = early_by_time_.top();
    if (oldest.time + skew_ >= std::min(until, complete_) && early_by_time_.size() <= kMostAtOnce / 4) break;
    recall(oldest.key, oldest.time, oldest.time + 1, oldest.time);
  }
  return early_by_time_.size() != before;
}

void Flows::release(Nanos until, CorrelationContext& context) {
  do {
    while (!steps_.empty() && (steps_.top().turn < until || steps_.size() > kMostAtOnce)) {
      const FlowStep step = steps_.top();
      steps_.pop();
      has_peers_ ? order(step, context) : take(step, context);
    }
  } while (recall_overdue(until));
}

void Flows::take_ends(const NamedId& key, CorrelationContext& context) {
  for (auto [each, end] = last_.equal_range(key); each != end; each = last_.erase(each)) take(each->second, context);
}

bool Flows::adopt(const FlowStep& begin, CorrelationContext& context) {
  const auto flow = open_.find({begin.key, begin.owner}, Phase::step, [](const Source&) {});
  if (!flow || (*flow)->second.first_context == kNoTrack || (*flow)->second.first_time + skew_ < begin.time)
    return false;
  context.link({.from = begin.context,
                .from_time = begin.time,
                .to = std::exchange((*flow)->second.first_context, kNoTrack),
                .to_time = (*flow)->second.first_time,
                .name = context.text(begin.key.name)});
  return true;
}

void Flows::order(FlowStep step, CorrelationContext& context) {
  if (step.is_put_off) return take_ends(step.key, context);
  if (step.phase == Phase::begin) {
    take_ends(step.key, context);
    recall(step.key, step.time - skew_, kEndOfTime, step.turn);
    if (!adopt(step, context)) take(step, context);
    return;
  }
  const bool is_open = open_.find({step.key, step.owner}, step.phase, [](const Source&) {}).has_value();
  if (!is_open && !std::exchange(step.has_waited, true)) {
    early_.emplace(std::pair(step.key, step.time), step);
    return early_by_time_.push(step);
  }
  if (!is_open || step.phase != Phase::end || skew_ == 0) return take(step, context);
  step.is_put_off = true;
  step.turn = std::max(step.turn, step.time + skew_);
  last_.emplace(step.key, step);
  steps_.push(step);
}

void Flows::take(FlowStep step, CorrelationContext& context) {
  const auto flow = open_.find({step.key, step.owner}, step.phase, [](const Source&) {});
  const bool begins = step.phase == Phase::begin;
  const bool fits = begins != flow.has_value();
  if (!fits && step.turn == step.time && !step.has_waited && !step.is_put_off) {
    step.turn += std::max(kClockSlack, skew_);
    return steps_.push(step);
  }
  // A flow that comes over the network may have begun in a program that is not recorded.
  if (!fits && !is_partial && (begins || step.owner == 0))
    context.repair(begins ? Problem::reused_id : Problem::end_without_flow, step.context, step.time);
  if (flow) {
    const Source first = begins ? Source{} : (*flow)->second;
    const Source previous =
        open_.advance(*flow, step.phase, {step.context, first.first_context, step.time, first.first_time});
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
  open_.steps[{step.key, step.owner}] = {step.context, begins ? kNoTrack : step.context, step.time, step.time};
}

}  // namespace kymo::derive
