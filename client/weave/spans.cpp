#include "client/weave/spans.hpp"

namespace kymo {

bool Spans::take(const Step& step, Patience patience) {
  const bool begins = step.phase() == Phase::begin;
  if (!begins && step.phase() != Phase::end) return true;
  const NamedId key{ledger_.name_of(step), step.key()};
  const auto found = open_.find(key);
  const bool fits = begins == (found == open_.end());
  if (!fits && patience == Patience::some) return false;
  if (!fits) ledger_.suspect(begins ? Problem::reused_id : Problem::end_without_span, step);

  Lanes& lanes = lanes_[key.name];
  if (found != open_.end()) {
    ledger_.writer.add(lanes[found->second].track, make_symbol(begins ? EventKind::cut : EventKind::end), step.time);
    lanes.give_back(found->second);
    open_.erase(found);
  }
  if (!begins) return true;
  const std::optional<uint32_t> lane = lanes.claim(ledger_, Role::spans, step);
  ledger_.is_partial |= !lane;
  if (!lane) return true;
  open_[key] = *lane;
  ledger_.writer.begin(lanes[*lane].track, site_of(step.symbol), step.time);
  ledger_.writer.add(lanes[*lane].track, make_symbol(EventKind::zone_number), step.time, step.number);
  return true;
}

}  // namespace kymo
