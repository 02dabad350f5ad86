#include "client/analysis/attributes/value_counts.hpp"

#include <cmath>

#include "client/analysis/units.hpp"
#include "client/analysis/zones/percentiles.hpp"

namespace kymo::analysis {
namespace {

/// A number's cell keeps its sign, its exponent and four more bits.
constexpr unsigned kDroppedBits = 48;
constexpr size_t kLongestValue = 200;

}  // namespace

std::optional<Distinction> distinction_by_share(BySide<uint64_t> with, BySide<uint64_t> all) {
  // Many values are tried, so a few stand out by chance. This G statistic has a probability of about 1 in 30,000.
  constexpr double kLeastEvidence = 16;
  constexpr double kLeastDifference = 0.05;
  const double chosen = to_double(with[1]) / to_double(all[1]);
  const double others = to_double(with[0]) / to_double(all[0]);
  const double pooled = to_double(with[0] + with[1]) / to_double(all[0] + all[1]);
  if (!(chosen - others >= kLeastDifference)) return std::nullopt;
  double evidence = 0;
  for (size_t side = 0; side < 2; ++side) {
    for (const auto& [count, share] : {std::pair{with[side], pooled}, {all[side] - with[side], 1 - pooled}}) {
      if (count != 0) evidence += 2 * to_double(count) * std::log(to_double(count) / (share * to_double(all[side])));
    }
  }
  if (evidence < kLeastEvidence) return std::nullopt;
  return Distinction{.chosen = chosen, .others = others, .score = chosen - others};
}

void ValueCounts::add(const Attribute& attribute) {
  constexpr size_t kMostKeys = 4096;
  constexpr size_t kMostValues = 200'000;
  auto key = keys_.find(attribute.key);
  if (key == keys_.end()) {
    if (keys_.size() == kMostKeys) return;
    key = keys_.emplace(attribute.key, KeyCounts()).first;
  }
  KeyCounts& counts = key->second;
  const AttributeValue& value = attribute.value;
  const bool is_number =
      value.type != AttributeType::text && value.type != AttributeType::boolean && std::isfinite(value.real());
  if (is_number && std::exchange(counts.last_number_call, call_) != call_)
    ++counts.numbers[ordered_bits(value.real()) >> kDroppedBits][side_];
  if (counts.is_wide || value.text.size() > kLongestValue) return;

  const auto [entry, is_new] = counts.values.try_emplace(capture::spelling_of(value));
  if (std::exchange(entry->second.last_call, call_) != call_) ++entry->second.calls[side_];
  if (!is_new || ++values_ <= kMostValues) return;
  KeyCounts& widest =
      std::ranges::max_element(keys_, {}, [](const auto& each) { return each.second.values.size(); })->second;
  values_ -= std::exchange(widest.values, {}).size();
  widest.is_wide = true;
}

/// Adds the bound on the key's numbers that tells the sides apart best, unless a single value does as well.
void ValueCounts::add_thresholds(const Key& key, const KeyCounts& counts, BySide<uint64_t> all,
                                 std::vector<Distinction>& found) {
  BySide<uint64_t> below{};
  BySide<uint64_t> rest{};
  for (const auto& [cell, calls] : counts.numbers) rest = {rest[0] + calls[0], rest[1] + calls[1]};
  double best_score = 0;
  for (const Distinction& each : found) best_score = std::max(best_score, each.score);
  std::optional<Distinction> best;
  for (const auto& [cell, calls] : counts.numbers) {
    for (const auto& [sign, with] : {std::pair{">=", rest}, {"<", below}}) {
      const std::optional<Distinction> each = distinction_by_share(with, all);
      if (!each || each->score <= best_score || below[0] + below[1] == 0) continue;
      best = each;
      best_score = each->score;
      best->title =
          key.spelling() + sign + capture::spelling_of(AttributeValue::of_real(real_of_ordered(cell << kDroppedBits)));
    }
    below = {below[0] + calls[0], below[1] + calls[1]};
    rest = {rest[0] - calls[0], rest[1] - calls[1]};
  }
  if (best) found.push_back(*best);
}

void ValueCounts::finish(BySide<uint64_t> all, Outliers& outliers) const {
  for (const auto& [text, counts] : keys_) {
    const Key key{Key::Kind::attribute, text};
    std::vector<Distinction> found;
    for (const auto& [value, count] : counts.values) {
      if (const std::optional<Distinction> each = distinction_by_share(count.calls, all))
        found.emplace_back(*each).title = Condition::equal_to(key, value).spelling();
    }
    add_thresholds(key, counts, all, found);
    outliers.distinctions.insert(outliers.distinctions.end(), found.begin(), found.end());
    if (counts.is_wide) outliers.wide_keys.push_back(text);
  }
}

}  // namespace kymo::analysis
