#include "client/derive/samples/late_names.hpp"

#include "common/format/format.hpp"

namespace kymo::derive {
namespace {

constexpr unsigned kBucketBits = 12;

bool is_name_of_code(const Observation& observation) {
  return observation.kind == Observed::jit && observation.addresses.size() >= 2 &&
         observation.addresses[1] > observation.addresses[0];
}

}  // namespace

void LateNames::Lives::take(const Observation& observation) {
  if ((observation.kind == Observed::born && observation.pid == observation.thread) ||
      (observation.kind == Observed::named && (observation.code & Observation::kExec) != 0))
    ++counts[observation.pid];
}

void LateNames::learn(const Observation& observation) {
  constexpr size_t kMostEntries = size_t{1} << 21U;
  constexpr size_t kMostOnPage = 1024;
  learnt_lives_.take(observation);
  if (!is_name_of_code(observation)) return;
  const uint64_t start = observation.addresses[0];
  const uint64_t end = observation.addresses[1];
  const uint64_t pages = ((end - 1) >> kBucketBits) - (start >> kBucketBits) + 1;
  if (pages > kMostEntries - entries_) return;
  entries_ += pages;
  for (uint64_t page = 0; page < pages; ++page) {
    std::vector<uint32_t>& indices =
        by_page_[{observation.pid, learnt_lives_.counts[observation.pid], (start >> kBucketBits) + page}];
    if (indices.size() < kMostOnPage) indices.push_back(static_cast<uint32_t>(names_.size()));
  }
  names_.push_back({start,
                    {end, 0, std::make_shared<const std::string>(observation.text.substr(0, kMaxTextBytes)), true},
                    observation.time,
                    (observation.code & Observation::kDated) != 0});
}

void LateNames::take(const Observation& observation) {
  lives_.take(observation);
  if (!is_name_of_code(observation) || were_missed_) return;
  const bool is_dated = (observation.code & Observation::kDated) != 0;
  const auto first = sampled_.lower_bound({observation.pid, observation.addresses[0]});
  const auto end = sampled_.lower_bound({observation.pid, observation.addresses[1]});
  for (auto each = first; each != end; ++each) {
    const auto& [time, name] = each->second;
    were_missed_ |=
        is_dated ? time >= observation.time && (name == nullptr || *name != observation.text) : name == nullptr;
  }
  sampled_.erase(first, end);
}

const Mapping* LateNames::find(const Observation& sample, uint64_t address, const Mapping* usual) {
  constexpr size_t kMostSampled = 65536;
  if (names_.empty()) {
    if ((usual == nullptr || usual->is_jit) && !were_missed_ && sampled_.size() < kMostSampled)
      sampled_[{sample.pid, address}] = {sample.time, usual != nullptr ? usual->text : nullptr};
    return usual;
  }
  const auto page = by_page_.find({sample.pid, lives_.counts[sample.pid], address >> kBucketBits});
  if (page == by_page_.end()) return usual;
  // A name with a date holds from then on. One without is a guess for the time before it was read, so it is only for
  // code that has no other.
  const Name* dated = nullptr;
  const Name* later = nullptr;
  for (const uint32_t index : page->second) {
    const Name& name = names_[index];
    if (address < name.start || address >= name.mapping.end) continue;
    if (name.is_dated && name.time <= sample.time && (dated == nullptr || name.time >= dated->time)) dated = &name;
    if (!name.is_dated && later == nullptr) later = &name;
  }
  return dated != nullptr ? &dated->mapping : usual == nullptr && later != nullptr ? &later->mapping : usual;
}

}  // namespace kymo::derive
