#include "client/derive/overlap_rows.hpp"

namespace kymo {

std::optional<uint32_t> Lanes::claim(Ledger& ledger, Role role, const Step& step) {
  if (!free_.empty()) {
    const uint32_t number = free_.top();
    free_.pop();
    return number;
  }
  // A few names with very many lanes must not leave the others without any.
  constexpr size_t kAlwaysAllowed = 64;
  if (lanes_.size() == kMost || (lanes_.size() >= kAlwaysAllowed && !ledger.has_spare_tracks())) return std::nullopt;
  const std::string& name = ledger.text(ledger.name_of(step));
  Lane lane{
      ledger.open({.role = role, .start = step.time, .name = name, .parent = lanes_.empty() ? 0 : lanes_[0].track})};
  if (lane.track != 0 && role == Role::task)
    lane.states = ledger.open({.role = Role::task_states, .start = step.time, .name = name, .parent = lane.track});
  if (lane.track == 0 || (role == Role::task && lane.states == 0)) return std::nullopt;
  lane.place = ledger.writer.place_of(lane.track);
  lanes_.push_back(lane);
  return static_cast<uint32_t>(lanes_.size() - 1);
}

}  // namespace kymo
