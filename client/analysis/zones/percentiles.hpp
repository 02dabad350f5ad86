// Finds exact percentiles of any number of values, in little memory. Few values are kept and sorted. Many are counted
// by their leading bits, and further passes over them subdivide only the cells that hold a percentile.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::analysis {

/// A percentile is the least value that this share of all values does not exceed. Returns its rank, from 1.
uint64_t rank_of_percentile(double percent, uint64_t count);

/// Maps real numbers to integers of the same order, and back.
uint64_t ordered_bits(double real);
double real_of_ordered(uint64_t bits);

/// Counts values in cells on a logarithmic scale. The values of one cell agree in their leading bits.
class LogCells {
 public:
  explicit LogCells(unsigned leading_bits) : leading_bits_(leading_bits) {}

  void add(uint64_t value) {
    const size_t cell = cell_of(value);
    if (cell - first_ >= counts_.size()) [[unlikely]]
      extend_to(cell);
    ++counts_[cell - first_];
  }

  /// How many low bits the values of its cell differ in.
  [[nodiscard]] unsigned shift_of(uint64_t value) const {
    return std::max(static_cast<unsigned>(std::bit_width(value)), leading_bits_) - leading_bits_;
  }
  [[nodiscard]] size_t cell_of(uint64_t value) const {
    return (size_t{shift_of(value)} << (leading_bits_ - 1)) + static_cast<size_t>(value >> shift_of(value));
  }
  [[nodiscard]] uint64_t start_of(size_t cell) const;
  [[nodiscard]] size_t first() const { return first_; }
  /// From the first cell on.
  [[nodiscard]] std::span<const uint64_t> counts() const { return counts_; }

 private:
  void extend_to(size_t cell);

  unsigned leading_bits_;
  size_t first_ = 0;
  std::vector<uint64_t> counts_;
};

/// Give it the same values in each pass, until `is_done`.
class Percentiles {
 public:
  /// Fewer `leading_bits` take less memory, and may take more passes.
  explicit Percentiles(unsigned leading_bits = 12) : cells_(leading_bits) {}

  void add(uint64_t value) {
    if (stage_ == Stage::keeping) {
      kept_.push_back(value);
    } else if (stage_ == Stage::counting) {
      cells_.add(value);
    } else if (stage_ == Stage::narrowing) {
      count_finer(value);
    }
  }
  [[nodiscard]] size_t kept() const { return kept_.size(); }
  /// In the first pass: frees the kept values, and only counts from now on.
  void stop_keeping();

  /// `ranks` count from 1, and only those of the first pass matter. The next pass, if one is needed, takes up to
  /// 2^`finer_bits` counters for each rank.
  void finish_pass(std::span<const uint64_t> ranks, unsigned finer_bits = 16);
  [[nodiscard]] bool is_done() const { return stage_ == Stage::done; }
  /// The value of `ranks[index]`.
  [[nodiscard]] uint64_t value(size_t index) const { return targets_[index].from; }

 private:
  enum class Stage : uint8_t { keeping, counting, narrowing, done };

  /// The `rank`th least of the values from `from` on. It is less than `from + 2^bits`.
  struct Target {
    uint64_t from = 0;
    uint64_t rank = 0;
    unsigned bits = 0;  // during a pass, those of each of `counts`
    std::vector<uint64_t> counts;
  };

  void count_finer(uint64_t value);

  Stage stage_ = Stage::keeping;
  std::vector<uint64_t> kept_;
  LogCells cells_;
  std::vector<Target> targets_;
};

}  // namespace kymo::analysis
