// Caches, for each address in a module, its site and the rule for unwinding from it. It takes no lock: threads that
// race at worst give one address two sites.
#pragma once

#include "server/api/api.hpp"
#include "server/platform/linux/unwinding/frame_rules.hpp"

namespace kymo::unwinding {

using server::Api;

/// A site and a FrameRule in one word, with offsets in words.
struct CodeEntry {
  uint64_t site : 20;  // 0 for none
  uint64_t cfa_base : 3;
  uint64_t return_below_cfa : 10;
  uint64_t frame_below_cfa : 10;
  int64_t offset : 21;
};

struct CodeTable {
  struct Entry {
    std::atomic<uintptr_t> address;  // 0 while it is free
    std::atomic<CodeEntry> value;
  };

  size_t mask;
  Entry* entries;
  std::atomic<size_t> count;

  /// The entry for that address, or the free one where it would be.
  [[nodiscard]] Entry& find(uintptr_t address) const {
    for (size_t slot = address * 0x9e3779b97f4a7c15 >> 40U;; ++slot) {
      const uintptr_t found = entries[slot & mask].address.load(std::memory_order_relaxed);
      if (found == address || found == 0) return entries[slot & mask];
    }
  }
};

extern constinit std::atomic<CodeTable*> code_table;

inline CodeEntry cached_entry(uintptr_t address) {
  const CodeTable::Entry& entry = code_table.load(std::memory_order_acquire)->find(address);
  const CodeEntry value = entry.value.load(std::memory_order_acquire);
  // A free entry may have just gone to another address.
  return entry.address.load(std::memory_order_relaxed) == address ? value : CodeEntry{};
}

/// Creates and caches the entry for a code address. The entry has no site if the address is in no module.
CodeEntry add_frame(const Api& api, uintptr_t address);

inline CodeEntry frame_at(const Api& api, uintptr_t address) {
  const CodeEntry known = cached_entry(address);
  return known.site != 0 ? known : add_frame(api, address);
}

/// As `frame_at`, but perhaps without a site. It is safe in a signal handler.
CodeEntry rule_for(uintptr_t address);

/// Clears the entries of unloaded modules, since another module may come to the same addresses. With `is_late`, that
/// may have happened already, so all are cleared.
void forget_unloaded(const Api& api, bool is_late);

/// The site of something in static storage, which the client names after its symbol; or else 0.
uint32_t site_of_object(const Api& api, uintptr_t address, const char* unit);

}  // namespace kymo::unwinding
