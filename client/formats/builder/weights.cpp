#include "client/formats/builder/weights.hpp"

#include "client/formats/streams/decimal.hpp"

namespace kymo::formats {

std::optional<Billionths> read_weight(std::string_view text, Builder& builder) {
  int64_t factor = 1;
  for (int shift = 9; shift >= 0; shift -= 3, factor *= 1000) {
    const std::optional<int64_t> value = read_decimal(text, shift);
    if (!value) continue;
    if (digit_exponents(text).last_nonzero < -shift) {
      shift == 9 ? builder.remark("a weight was rounded to 9 decimals")
                 : builder.report("a weight was rounded, since it is so large");
    }
    return Billionths{*value} * factor;
  }
  return std::nullopt;
}

void WeightTotal::add(Billionths weight) {
  total_ += weight;
  has_fractions_ = has_fractions_ || weight % kBillion != 0;
  has_billionths_ = has_billionths_ || weight % 1000 != 0;
}

std::string_view WeightTotal::unit() const {
  for (const std::string_view unit : {kBillionths, kMillionths, kThousandths}) {
    const bool is_needed = unit == kBillionths ? has_billionths_ : has_fractions_;
    // The margin leaves room for weights that are rounded up.
    if (is_needed && total_ / (kBillion / parts_in(unit)) <= Builder::kMostWeight / 2) return unit;
  }
  return {};
}

int64_t weight_in(std::string_view unit, Billionths weight, Builder& builder) {
  const int64_t step = kBillion / parts_in(unit);
  if (weight % step != 0) builder.report("a weight was rounded, since others are so large");
  return static_cast<int64_t>((weight + step / 2) / step);
}

void PendingSamples::add(std::string event, std::string unit, const Sample& sample) {
  if (sample.weight < 0) return builder_.report("a weight below 0 was skipped");
  for (std::string* text : {&event, &unit}) text->resize(std::min(text->size(), kMaxTextBytes + 1));
  Totals::key_type key(std::move(event), std::move(unit));
  if (totals_.size() == Builder::kMostEvents && !totals_.contains(key))
    return builder_.report("a sample past the limit of 4,096 kinds was skipped");
  const auto total = totals_.try_emplace(std::move(key)).first;
  total->second.add(sample.weight);
  backlog_.add(as_text(bytes_of(Record{sample, builder_.position, &*total})));
}

Status PendingSamples::finish(const std::function<Builder::Stack(uint32_t)>& stack_of) {
  return backlog_.replay([&](std::string_view bytes) {
    auto [sample, position, event] = load<Record>(as_bytes(bytes).data());
    const auto& [name, unit] = event->first;
    builder_.position = position;
    const bool is_indivisible = unit == "ns" || parts_in(unit) != 1;
    if (is_indivisible && sample.weight % kBillion != 0) {
      builder_.remark("a weight was rounded to a whole number of its unit");
      sample.weight = (sample.weight + kBillion / 2) / kBillion * kBillion;
    }
    const std::string_view parts = is_indivisible ? std::string_view() : event->second.unit();
    builder_.sample(sample.thread, builder_.event(name, parts.empty() ? unit : parts), stack_of(sample.stack),
                    sample.time, sample.length, weight_in(parts, sample.weight, builder_), sample.count);
    return builder_.status().ok();
  });
}

}  // namespace kymo::formats
