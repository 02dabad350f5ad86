#pragma once

#include "client/weave/lanes.hpp"

namespace kymo {

/// Pairs spans' begins and ends, and writes each as a zone with its id as a number.
class Spans {
 public:
  explicit Spans(Ledger& ledger) : ledger_(ledger) {}

  bool take(const Step& step, Patience patience);

 private:
  Ledger& ledger_;
  std::unordered_map<NameId, Lanes> lanes_;
  std::unordered_map<NamedId, uint32_t, NamedId::Hash> open_;  // their lanes
};

}  // namespace kymo
