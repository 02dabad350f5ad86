#include "server/platform/linux/unwinding/code_table.hpp"

#include <cerrno>
#include <new>

#include "common/base/plain.hpp"
#include "common/format/format.hpp"

namespace kymo::unwinding {
namespace {

static_assert(sizeof(CodeEntry) == sizeof(uint64_t) && kMaxSites <= 1U << 20U);

constexpr size_t kFirstSize = 2048;
constinit CodeTable::Entry first_entries[kFirstSize]{};
constinit CodeTable first_table{kFirstSize - 1, first_entries, 0};

std::span<CodeTable::Entry> entries_of(const CodeTable& table) {
  return {table.entries, table.mask + 1};
}

bool is_empty(CodeEntry value) {
  return std::bit_cast<uint64_t>(value) == 0;
}

/// Returns false when the table is full, which it counts as from half its capacity on.
bool put(CodeTable& table, uintptr_t address, CodeEntry value) {
  for (;;) {
    CodeTable::Entry& entry = table.find(address);
    if (entry.address == address) {
      entry.value = value;
      return true;
    }
    if (++table.count > table.mask / 2) return false;
    uintptr_t none = 0;
    entry.address.compare_exchange_strong(none, address);
  }
}

/// The old table stays, since other threads may be reading it.
bool grow(CodeTable* old) {
  const size_t size = 4 * (old->mask + 1);
  const size_t bytes = sizeof(CodeTable::Entry) * size + sizeof(CodeTable);
  const int error = errno;
  auto* entries = static_cast<CodeTable::Entry*>(map_memory(bytes));
  errno = error;
  if (entries == nullptr) return false;
  auto* table = new (entries + size) CodeTable{size - 1, entries, 0};
  for (const CodeTable::Entry& entry : entries_of(*old)) {
    if (const CodeEntry value = entry.value; !is_empty(value)) put(*table, entry.address, value);
  }
  if (!code_table.compare_exchange_strong(old, table)) munmap(entries, bytes);
  return true;
}

CodeEntry remember(uintptr_t address, CodeEntry value) {
  for (CodeTable* table = code_table; !put(*table, address, value) && grow(table);) table = code_table;
  return value;
}

CodeEntry pack(uint32_t site, const FrameRule& rule) {
  constexpr int64_t kWord = sizeof(uintptr_t);
  CodeEntry value{};
  // What does not fit is found out below.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wconversion"
  value.site = site;
  value.return_below_cfa = rule.return_below_cfa / kWord;
  value.frame_below_cfa = rule.frame_below_cfa / kWord;
  value.offset = rule.offset / kWord;
  const bool fits = value.return_below_cfa * kWord == rule.return_below_cfa &&
                    value.frame_below_cfa * kWord == rule.frame_below_cfa && value.offset * kWord == rule.offset;
  value.cfa_base = static_cast<uint8_t>(fits ? rule.cfa_base : CfaBase::unknown);
#pragma GCC diagnostic pop
  return value;
}

}  // namespace

constinit std::atomic<CodeTable*> code_table = &first_table;

CodeEntry add_frame(const Api& api, uintptr_t address) {
  const std::optional<LoadedModule> module = loaded_at(address);
  if (!module) return {};
  return remember(address, pack(api.add_address_site(address, address, kFrameUnit.data()), rule_at(*module, address)));
}

CodeEntry rule_for(uintptr_t address) {
  if (const CodeEntry known = cached_entry(address); !is_empty(known)) return known;
  const std::optional<LoadedModule> module = loaded_at(address);
  return module ? remember(address, pack(0, rule_at(*module, address))) : CodeEntry{};
}

uint32_t site_of_object(const Api& api, uintptr_t address, const char* unit) {
  if (const CodeEntry known = cached_entry(address); known.site != 0) return known.site;
  const std::optional<LoadedModule> module = loaded_at(address);
  const uintptr_t code = module ? some_code_of(*module) : 0;
  return code != 0 ? remember(address, pack(api.add_address_site(address, code, unit), {})).site : 0;
}

void forget_unloaded(const Api& api, bool is_late) {
  for (CodeTable::Entry& entry : entries_of(*code_table)) {
    if (!is_empty(entry.value) && (is_late || !loaded_at(entry.address))) entry.value = CodeEntry{};
  }
  api.forget_modules();
}

}  // namespace kymo::unwinding
