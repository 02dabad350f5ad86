#include "client/analysis/zones/percentiles.hpp"

#include <cmath>

namespace kymo::analysis {
namespace {

constexpr uint64_t kSignBit = uint64_t{1} << 63U;

/// Returns the cell that holds `rank`, and makes `rank` relative to that cell.
size_t locate_rank(std::span<const uint64_t> cells, uint64_t& rank) {
  size_t cell = 0;
  while (cell + 1 < cells.size() && rank > cells[cell]) rank -= cells[cell++];
  return cell;
}

}  // namespace

uint64_t rank_of_percentile(double percent, uint64_t count) {
  // In whole millionths, since 99.9 has no exact binary form.
  constexpr uint64_t kMillion = 1'000'000;
  const auto millionths = static_cast<uint64_t>(std::llround(std::clamp(percent, 0.0, 100.0) * 1e4));
  return std::max<uint64_t>(static_cast<uint64_t>((__uint128_t{count} * millionths + kMillion - 1) / kMillion), 1);
}

uint64_t ordered_bits(double real) {
  const auto bits = std::bit_cast<uint64_t>(real);
  return (bits & kSignBit) != 0 ? ~bits : bits | kSignBit;
}

double real_of_ordered(uint64_t bits) {
  return std::bit_cast<double>((bits & kSignBit) != 0 ? bits & ~kSignBit : ~bits);
}

uint64_t LogCells::start_of(size_t cell) const {
  const size_t shift = std::max<size_t>(cell >> (leading_bits_ - 1), 1) - 1;
  return uint64_t{cell - (shift << (leading_bits_ - 1))} << shift;
}

void LogCells::extend_to(size_t cell) {
  if (counts_.empty()) first_ = cell;
  if (cell >= first_) return counts_.resize(cell - first_ + 1);
  // Growing by a good part keeps descending values from taking quadratic time.
  const size_t added = std::min(first_, std::max(first_ - cell, counts_.size() / 4));
  counts_.insert(counts_.begin(), added, 0);
  first_ -= added;
}

void Percentiles::stop_keeping() {
  if (stage_ != Stage::keeping) return;
  stage_ = Stage::counting;
  for (const uint64_t each : std::exchange(kept_, {})) cells_.add(each);
}

void Percentiles::count_finer(uint64_t value) {
  for (Target& target : targets_) {
    const uint64_t cell = (value - target.from) >> target.bits;
    if (value >= target.from && cell < target.counts.size()) ++target.counts[cell];
  }
}

void Percentiles::finish_pass(std::span<const uint64_t> ranks, unsigned finer_bits) {
  if (stage_ == Stage::narrowing) {
    for (Target& target : targets_) target.from += uint64_t{locate_rank(target.counts, target.rank)} << target.bits;
  } else if (stage_ == Stage::counting) {
    for (uint64_t rank : ranks) {
      const uint64_t from = cells_.start_of(cells_.first() + locate_rank(cells_.counts(), rank));
      targets_.push_back({from, rank, cells_.shift_of(from)});
    }
    cells_ = LogCells(1);
  } else if (stage_ == Stage::keeping) {
    std::vector<uint64_t> values = std::exchange(kept_, {});
    if (values.empty()) values.push_back(0);
    for (const uint64_t rank : ranks) {
      const auto nth = values.begin() + static_cast<ptrdiff_t>(std::clamp<uint64_t>(rank, 1, values.size()) - 1);
      std::nth_element(values.begin(), nth, values.end());
      targets_.push_back({*nth});
    }
  }
  const bool is_exact = std::ranges::all_of(targets_, [](const Target& target) { return target.bits == 0; });
  stage_ = is_exact ? Stage::done : Stage::narrowing;
  for (Target& target : targets_) {
    const unsigned step = std::min(target.bits, finer_bits);
    target.counts = std::vector<uint64_t>(target.bits != 0 ? size_t{1} << step : 0);
    target.bits -= step;
  }
}

}  // namespace kymo::analysis
