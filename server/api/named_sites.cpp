#include "server/api/named_sites.hpp"

#include <algorithm>

#include "server/record/chunked_array.hpp"
#include "server/record/writer.hpp"

namespace kymo::server {
namespace {

struct NamedSite {
  kymo_site site;
  std::array<char, 192> name;
  std::array<char, 16> unit;
};

constinit kymo_site overflow_site{0, 0, 0, 0, kOverflowName, "", "", ""};
constinit ChunkedArray<NamedSite, kMaxNamedSites, 256> named_entries;
constinit std::atomic<uint32_t> named_site_count = 0;
constexpr size_t kNameSlots = size_t{2} * kMaxNamedSites;
constinit ChunkedArray<std::atomic<NamedSite*>, kNameSlots, kNameSlots> name_slots;

NamedSite* make_entry(std::string_view name, std::string_view unit, uint32_t most) {
  uint32_t index = named_site_count;
  while (index < most && !named_site_count.compare_exchange_weak(index, index + 1)) {
  }
  if (index >= most || !named_entries.reserve(index)) return nullptr;
  NamedSite& entry = named_entries[index];
  std::copy(name.begin(), name.end(), entry.name.begin());
  std::copy(unit.begin(), unit.end(), entry.unit.begin());
  entry.site = {0, 0, 0, 0, entry.name.data(), "", "", entry.unit.data()};
  return &entry;
}

}  // namespace

kymo_site* named_site(std::string_view name, std::string_view unit, uint32_t most) {
  if (!may_use(Feature::recording) || !name_slots.reserve(0)) return &overflow_site;
  name = Writer::shorten(name, std::min(sizeof(NamedSite::name) - 1, name.find('\0')));
  unit = Writer::shorten(unit, sizeof(NamedSite::unit) - 1);
  size_t hash = 0;
  for (const char letter : name) hash = hash * 131 + static_cast<uint8_t>(letter);
  NamedSite* made = nullptr;
  for (size_t index = hash * 0x9E3779B97F4A7C15ULL >> 32U;; ++index) {
    std::atomic<NamedSite*>& slot = name_slots[index % kNameSlots];
    NamedSite* entry = slot.load(std::memory_order_acquire);
    if (entry == nullptr) {
      if (made == nullptr) made = make_entry(name, unit, most);
      if (made == nullptr) return &overflow_site;
      if (slot.compare_exchange_strong(entry, made)) return &made->site;
    }
    if (name == entry->name.data() && unit == entry->unit.data()) return &entry->site;
  }
}

bool is_overflow(const kymo_site* site) {
  return site == &overflow_site;
}

}  // namespace kymo::server
