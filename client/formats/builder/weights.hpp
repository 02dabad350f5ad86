// A capture's weights are integers, and a file's may have fractions. The unit in which an event's weights are counted
// follows from all of them, so samples wait until the file has been read.
#pragma once

#include <map>

#include "client/capture/model/fractions.hpp"
#include "client/formats/builder/untimed.hpp"

namespace kymo::formats {

using Billionths = __int128_t;
constexpr int64_t kBillion = parts_in(kBillionths);

/// Parses a weight. Returns nullopt unless all of `text` is a decimal number below 2^63. It is rounded to 9 decimals,
/// with a note.
std::optional<Billionths> read_weight(std::string_view text, Builder& builder);

/// The sum of one event's weights.
class WeightTotal {
 public:
  void add(Billionths weight);
  /// The sum, without its fraction.
  [[nodiscard]] Billionths whole() const { return total_ / kBillion; }
  /// The unit in which to count the weights; empty if all are whole. Millionths serve most files with fractions, so
  /// that those can be compared. Very large sums get the finest unit that fits.
  [[nodiscard]] std::string_view unit() const;

 private:
  Billionths total_ = 0;
  bool has_fractions_ = false;
  bool has_billionths_ = false;
};

/// Converts the weight to a count of `unit`, which is from `WeightTotal::unit`. Warns if that needs rounding.
int64_t weight_in(std::string_view unit, Billionths weight, Builder& builder);

/// Keeps samples that have times, on disk if they are many, and then gives them to the builder.
class PendingSamples {
 public:
  struct Sample {
    Billionths weight = kBillion;
    Nanos time = 0;
    Nanos length = 0;
    Builder::Thread thread{};
    uint32_t stack = 0;  // an id that the `stack_of` of `finish` turns into a stack
    uint32_t count = 1;
  };

  explicit PendingSamples(Builder& builder) : builder_(builder) {}

  void add(std::string event, std::string unit, const Sample& sample);
  Status finish(const std::function<Builder::Stack(uint32_t)>& stack_of);

 private:
  /// By an event's name and unit.
  using Totals = std::map<std::pair<std::string, std::string>, WeightTotal>;
  struct Record {
    Sample sample;
    InputPosition position;
    const Totals::value_type* event;
  };

  Builder& builder_;
  Totals totals_;
  Backlog backlog_;
};

}  // namespace kymo::formats
