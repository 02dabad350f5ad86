// Counts how many calls on each of two sides have each attribute value, and finds the values that tell the sides apart.
#pragma once

#include "client/analysis/attributes/outliers.hpp"

namespace kymo::analysis {

/// A number for the other calls, and one for the chosen ones.
template <typename T>
using BySide = std::array<T, 2>;

/// The difference of the two sides' shares, if the chosen side's is greater by more than chance explains.
std::optional<Distinction> distinction_by_share(BySide<uint64_t> with, BySide<uint64_t> all);

class ValueCounts {
 public:
  /// The following attributes are those of another call.
  void begin_call(bool is_chosen) {
    ++call_;
    side_ = is_chosen ? 1 : 0;
  }
  void add(const Attribute& attribute);

  /// `all` are the numbers of calls.
  void finish(BySide<uint64_t> all, Outliers& outliers) const;

 private:
  struct Count {
    BySide<uint64_t> calls{};
    uint64_t last_call = 0;
  };
  struct KeyCounts {
    std::map<std::string, Count, std::less<>> values;  // by spelling
    bool is_wide = false;                              // `values` has been given up
    std::map<uint64_t, BySide<uint64_t>> numbers;      // by the leading bits of each call's first number
    uint64_t last_number_call = 0;
  };

  static void add_thresholds(const Key& key, const KeyCounts& counts, BySide<uint64_t> all,
                             std::vector<Distinction>& found);

  std::map<std::string, KeyCounts, std::less<>> keys_;
  size_t values_ = 0;
  uint64_t call_ = 0;
  size_t side_ = 0;
};

}  // namespace kymo::analysis
