#include "client/formats/builder/begin_order.hpp"

namespace kymo::formats {

bool BeginOrder::is_child(const ImportEvent& earlier, const ImportEvent& zone) const {
  if (earlier.thread != zone.thread || earlier.kind != ImportEvent::Kind::zone) return false;
  // A zone that never ends is no sign of rounding, since its true end may be anywhere.
  if (zone.value == kEndOfTime && earlier.time != zone.time) return false;
  // If the two ends, or the earlier end and the later begin, are within the tolerance, Nesting repairs the overlap.
  const Nanos margin = earlier.time == zone.time ? 0 : tolerance_;
  return earlier.value > zone.time + margin && earlier.value < zone.value - margin;
}

void BeginOrder::release_first() {
  const Delayed& delayed = at(first_++);
  take_(delayed.item, delayed.text);
}

void BeginOrder::add(const ImportEvent& item, std::string_view text) {
  while (first_ != end_ && (end_ - first_ == ring_.size() || at(first_).item.time + tolerance_ < item.time))
    release_first();
  size_t index = item.kind == ImportEvent::Kind::zone ? first_ : end_;
  while (index != end_ && (at(index).item.time + tolerance_ < item.time || !is_child(at(index).item, item))) ++index;
  at(end_).item = item;
  at(end_).text = text;
  for (size_t last = end_++; last != index; --last) std::swap(at(last), at(last - 1));
}

void BeginOrder::finish() {
  while (first_ != end_) release_first();
}

}  // namespace kymo::formats
