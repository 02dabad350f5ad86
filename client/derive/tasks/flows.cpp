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

void Flows::release(Nanos until, CorrelationContext& context) {
  while (!steps_.empty() && (steps_.top().turn < until || steps_.size() > kMostAtOnce)) {
    const FlowStep mark = steps_.top();
    steps_.pop();
    take(mark, context);
  }
}

void Flows::take(FlowStep mark, CorrelationContext& context) {
  const auto found = open_.find(mark.key);
  const bool begins = mark.phase == Phase::begin;
  const bool fits = begins == (found == open_.end());
  if (!fits && mark.turn == mark.time) {
    mark.turn += kClockSlack;
    return steps_.push(mark);
  }
  if (!fits && !is_partial)
    context.repair(begins ? Problem::reused_id : Problem::end_without_flow, mark.context, mark.time);
  if (fits && !begins) {
    context.link({.from = found->second.context,
                  .from_time = found->second.time,
                  .to = mark.context,
                  .to_time = mark.time,
                  .name = context.text(mark.key.name)});
  }
  if (found != open_.end()) open_.erase(found);
  if (mark.phase == Phase::end) return;
  if (open_.size() == kMostAtOnce) {
    is_partial = true;
    shed_oldest(open_, [&](const NamedId& key, const Source&) {
      context.note_limit("over 1,048,576 flows are open, so the oldest named '{}' get no further arrow",
                         context.text(key.name));
    });
  }
  open_[mark.key] = {mark.context, mark.time};
}

}  // namespace kymo::derive
