#include "server/encode/summary/event_table.hpp"

#include <algorithm>
#include <bit>

namespace kymo::server {
namespace {

constexpr size_t kFirstTableBytes = size_t{64} << 10U;
constexpr size_t kCachedNames = 256;

uint64_t scrambled(uint64_t value) {
  value = (value ^ value >> 31U) * 0xD6E8FEB86659FD93U;
  return value ^ value >> 32U;
}

}  // namespace

uint64_t EventTable::hash_of_name(uint32_t site, Sites& sites) {
  NameHash& cached = names_[site % kCachedNames];
  if (cached.site == site) return cached.hash;
  uint64_t hash = 1;
  for (const char letter : sites.name(site)) hash = scrambled(hash + static_cast<uint8_t>(letter));
  cached = {site, hash};
  return hash;
}

/// Things are told apart by name, because a begin and its end, or two settings of a value, have different sites.
uint64_t EventTable::key_of(const SummaryRecord& record, Sites& sites) {
  using enum EventKind;
  const EventKind kind = kind_of(record.symbol);
  const auto number = static_cast<uint64_t>(record.number);
  const auto salt = [](EventKind each) { return scrambled(static_cast<uint8_t>(each)); };
  if (kind == rejoin) return salt(rejoin) + record.thread;
  if (kind == release) return salt(release) + number;
  const uint64_t name = hash_of_name(site_of(record.symbol), sites);
  if (kind == allocate || kind == free) return (name ^ salt(allocate)) + number;
  if (kind == span) return (name ^ salt(span)) + number;
  return name ^ salt(kind == counter_real ? counter_integer : kind);
}

uint32_t& EventTable::slot_of(uint64_t key) const {
  size_t index = home_of(key);
  while (slots_[index] != 0 && at(slots_[index] - 1).key != key) index = (index + 1) & (slots_.capacity() - 1);
  return slots_[index];
}

bool EventTable::put(uint64_t key, const SummaryRecord& record, uint64_t chunk) {
  uint32_t& slot = slot_of(key);
  Event* event = slot != 0 ? &at(slot - 1) : nullptr;
  if (event != nullptr && record.time < event->time) return true;
  const auto size = static_cast<uint16_t>(record.text.size());
  if (event == nullptr || size > event->text_room) {
    const auto room = static_cast<uint16_t>((size + alignof(Event) - 1) / alignof(Event) * alignof(Event));
    if (sizeof(Event) + room > capacity() - used_) return false;
    if (event != nullptr) event->symbol = 0;
    slot = static_cast<uint32_t>(used_ + 1);
    event = &at(used_);
    event->text_room = room;
    used_ += event->bytes();
  }
  *event = {key, record.time, record.number, chunk, record.symbol, record.thread, record.zone, size, event->text_room};
  std::copy(record.text.begin(), record.text.end(), reinterpret_cast<char*>(event + 1));
  return true;
}

bool EventTable::grow(size_t most_bytes) {
  const size_t bytes = std::min(std::max(2 * capacity(), kFirstTableBytes), most_bytes);
  if (bytes <= capacity() || !names_.reserve(kCachedNames)) return false;
  // New storage has exactly the size that is asked for. Most slots stay free, so that a search ends soon.
  Storage<uint8_t> events;
  Storage<uint32_t> slots;
  const bool has_memory = events.reserve(bytes) && slots.reserve(std::bit_ceil(bytes / sizeof(Event) * 2));
  if (has_memory) {
    std::copy_n(events_.data(), used_, events.data());
    std::swap(events, events_);
    std::swap(slots, slots_);
    hash_shift_ = std::countl_zero(uint64_t{slots_.capacity() - 1});
    index_all();
  }
  events.release();
  slots.release();
  return has_memory;
}

void EventTable::index_all() {
  std::fill_n(slots_.data(), slots_.capacity(), 0);
  for (size_t offset = 0; offset != used_; offset += at(offset).bytes()) {
    if (at(offset).symbol != 0) slot_of(at(offset).key) = static_cast<uint32_t>(offset + 1);
  }
}

void EventTable::clear() {
  // Each event lies in the run of used slots that follows its home, so emptying those runs empties all slots.
  for_each([&](const Event& event) {
    for (size_t index = home_of(event.key); slots_[index] != 0; index = (index + 1) & (slots_.capacity() - 1))
      slots_[index] = 0;
  });
  used_ = 0;
}

}  // namespace kymo::server
