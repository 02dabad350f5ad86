#include "server/api/named_sites.hpp"

#include <algorithm>

#include "server/api/event_fields.hpp"
#include "server/record/chunked_array.hpp"
#include "server/record/writer.hpp"

namespace kymo::server {
namespace {

constexpr size_t kLongestName = 191;
constexpr size_t kLongestUnit = kLongestName;  // that of a span's attribute is the span's name
constexpr size_t kLongestPlace = 127;          // a function, or the end of a file's path

struct SiteKey {
  std::string_view name;
  std::string_view unit;
  std::string_view function;
  std::string_view file;
  uint32_t line = 0;
  uint32_t color = 0;

  bool operator==(const SiteKey&) const = default;
};

struct NamedSite {
  kymo_site site;
  SiteKey key;  // apart from `site`, which the program may change
  std::array<char, kLongestName + kLongestUnit + 2 * kLongestPlace + 4> texts;
};

constinit kymo_site overflow_site{0, 0, 0, 0, kOverflowName, "", "", ""};
constinit ChunkedArray<NamedSite, kMaxNamedSites, 256> named_entries;
constinit std::atomic<uint32_t> named_site_count = 0;
constexpr size_t kNameSlots = size_t{2} * kMaxNamedSites;
constinit ChunkedArray<std::atomic<NamedSite*>, kNameSlots, kNameSlots> name_slots;

NamedSite* make_entry(SiteKey key, uint32_t most) {
  uint32_t index = named_site_count;
  while (index < most && !named_site_count.compare_exchange_weak(index, index + 1)) {
  }
  if (index >= most || !named_entries.reserve(index)) return nullptr;
  NamedSite& entry = named_entries[index];
  char* next = entry.texts.data();
  for (std::string_view* text : {&key.name, &key.unit, &key.function, &key.file}) {
    std::copy(text->begin(), text->end(), next);
    *text = {next, text->size()};
    next += text->size() + 1;
  }
  entry.key = key;
  entry.site = {0, key.line, key.color, 0, key.name.data(), key.function.data(), key.file.data(), key.unit.data()};
  return &entry;
}

kymo_site* site_with(SiteKey key, uint32_t most) {
  if (!may_use(Feature::recording) || !name_slots.reserve(0)) return &overflow_site;
  key.name = Writer::shorten(key.name, std::min(kLongestName, key.name.find('\0')));
  key.unit = Writer::shorten(key.unit, kLongestUnit);
  size_t hash = key.line;
  for (const char letter : key.name) hash = hash * 131 + static_cast<uint8_t>(letter);
  NamedSite* made = nullptr;
  for (size_t index = hash * 0x9E3779B97F4A7C15ULL >> 32U;; ++index) {
    std::atomic<NamedSite*>& slot = name_slots[index % kNameSlots];
    NamedSite* entry = slot.load(std::memory_order_acquire);
    if (entry == nullptr) {
      if (made == nullptr) made = make_entry(key, most);
      if (made == nullptr) return &overflow_site;
      if (slot.compare_exchange_strong(entry, made)) return &made->site;
    }
    if (key == entry->key) return &entry->site;
  }
}

}  // namespace

kymo_site* named_site(std::string_view name, std::string_view unit, uint32_t most) {
  return site_with({name, unit}, most);
}

kymo_site* find_site(const kymo_site* like) {
  const auto whole = [](const char* text) { return text_of(text, KYMO_C_STRING); };
  std::string_view file = whole(like->file);
  file.remove_prefix(file.size() - std::min(file.size(), kLongestPlace));
  return site_with({whole(like->name), whole(like->unit), Writer::shorten(whole(like->function), kLongestPlace), file,
                    like->line, like->color},
                   kMaxNamedSites);
}

bool is_overflow(const kymo_site* site) {
  return site == &overflow_site;
}

}  // namespace kymo::server
