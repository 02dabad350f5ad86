#include "client/symbols/address_space.hpp"

namespace kymo {

void AddressSpace::add(uint64_t start, const Mapping& mapping) {
  if (mapping.end <= start) return;
  if (const Mapping* last = find(mapping.end)) mappings_.try_emplace(mapping.end, *last);
  mappings_.erase(mappings_.lower_bound(start), mappings_.lower_bound(mapping.end));
  const auto added = mappings_.emplace(start, mapping).first;
  if (added != mappings_.begin()) std::prev(added)->second.end = std::min(std::prev(added)->second.end, start);
}

const Mapping* AddressSpace::find(uint64_t address) const {
  const auto after = mappings_.upper_bound(address);
  return after != mappings_.begin() && address < std::prev(after)->second.end ? &std::prev(after)->second : nullptr;
}

void AddressSpaces::take(const Observation& observation) {
  const std::span<const uint64_t> addresses = observation.addresses;
  if (observation.kind == Observed::mapping && addresses.size() >= 3) {
    auto known = modules_.find(observation.text);
    if (known == modules_.end()) {
      const auto text = std::make_shared<const std::string>(observation.text);
      known = modules_.emplace(*text, text).first;
    }
    spaces_[observation.pid].add(addresses[0], {addresses[1], addresses[2], known->second});
  } else if (observation.kind == Observed::jit && addresses.size() >= 2) {
    spaces_[observation.pid].add(addresses[0],
                                 {addresses[1], 0, std::make_shared<std::string>(observation.text), true});
  } else if (observation.kind == Observed::born && observation.pid == observation.thread) {
    const AddressSpace parents = of(static_cast<uint32_t>(observation.number >> 32U));
    spaces_[observation.pid] = parents;
  } else if (observation.kind == Observed::named && (observation.code & Observation::kExec) != 0) {
    spaces_.erase(observation.pid);
  }
}

}  // namespace kymo
