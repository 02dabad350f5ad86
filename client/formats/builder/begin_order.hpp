// Zones reach the nesting in order of their begins, and a parent must come before its children. Two things in a file
// can break that: a child's begin that has its parent's time but was written first, and one that rounding has put a
// little earlier than its parent's.
#pragma once

#include <array>
#include <functional>

#include "client/formats/builder/sorter.hpp"

namespace kymo::formats {

/// Delays events, which come in order of time, just long enough to move a parent in front of such children.
class BeginOrder {
 public:
  using Take = std::function<void(const ImportEvent&, std::string_view text)>;

  /// Times may be off by `tolerance`. `take` gets every event, in the corrected order.
  BeginOrder(Nanos tolerance, Take take) : tolerance_(tolerance), take_(std::move(take)) {}

  void add(const ImportEvent& item, std::string_view text);
  void finish();

 private:
  struct Delayed {
    ImportEvent item;
    std::string text;
  };

  Delayed& at(size_t index) { return ring_[index % ring_.size()]; }
  [[nodiscard]] bool is_child(const ImportEvent& earlier, const ImportEvent& zone) const;
  void release_first();

  Nanos tolerance_;
  Take take_;
  std::array<Delayed, 256> ring_;
  size_t first_ = 0;
  size_t end_ = 0;
};

}  // namespace kymo::formats
