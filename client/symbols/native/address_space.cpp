#include "client/symbols/native/address_space.hpp"

namespace kymo::symbols {

void AddressSpace::add(uint64_t start, const Mapping& mapping) {
  if (mapping.end <= start) return;
  if (is_shared()) mappings_ = std::make_shared<Mappings>(*mappings_);
  if (const Mapping* last = find(mapping.end)) mappings_->try_emplace(mapping.end, *last);
  mappings_->erase(mappings_->lower_bound(start), mappings_->lower_bound(mapping.end));
  const auto added = mappings_->emplace(start, mapping).first;
  if (added != mappings_->begin()) std::prev(added)->second.end = std::min(std::prev(added)->second.end, start);
}

const Mapping* AddressSpace::find(uint64_t address) const {
  const auto after = mappings_->upper_bound(address);
  return after != mappings_->begin() && address < std::prev(after)->second.end ? &std::prev(after)->second : nullptr;
}

void AddressSpaces::replace(uint32_t pid, AddressSpace space) {
  std::swap(spaces_[pid], space);
  if (!space.is_shared()) mappings_ -= space.size();
}

bool AddressSpaces::add(uint32_t pid, uint64_t start, const Mapping& mapping) {
  if (mapping.end <= start) return true;
  AddressSpace& space = spaces_[pid];
  const size_t copied = space.is_shared() ? space.size() : 0;
  if (mappings_ + copied >= kMaxMappings || copied > copy_budget_) return false;
  copy_budget_ -= copied;
  const size_t others = mappings_ + copied - space.size();
  space.add(start, mapping);
  mappings_ = others + space.size();
  return true;
}

bool AddressSpaces::take(const Observation& observation) {
  constexpr size_t kCopiesPerObservation = 64;
  copy_budget_ += kCopiesPerObservation;
  const std::span<const uint64_t> addresses = observation.addresses;
  if (observation.kind == Observed::mapping && addresses.size() >= 3) {
    auto known = modules_.find(observation.text);
    if (known == modules_.end()) {
      const auto text = std::make_shared<const std::string>(observation.text);
      known = modules_.emplace(*text, text).first;
    }
    return add(observation.pid, addresses[0], {addresses[1], addresses[2], known->second});
  }
  if (observation.kind == Observed::jit && addresses.size() >= 2)
    return add(observation.pid, addresses[0], {addresses[1], 0, std::make_shared<std::string>(observation.text), true});
  if (observation.kind == Observed::born && observation.pid == observation.thread) {
    replace(observation.pid, of(static_cast<uint32_t>(observation.number >> 32U)));
  } else if (observation.kind == Observed::named && (observation.code & Observation::kExec) != 0) {
    replace(observation.pid, {});
  }
  return true;
}

}  // namespace kymo::symbols
