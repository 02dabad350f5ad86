#include "server/encode/summary/digest.hpp"

#include <lz4.h>

#include <memory>

namespace kymo::server {
namespace {

/// More than the events of any block need.
constexpr size_t kMostDigestTableBytes = size_t{2} << 20U;

/// Turns a signal's event into the form of a counter's.
SummaryRecord as_last_value(const SummaryRecord& signal) {
  constexpr Nanos kOldestOwnTime = 3600 * kSecond;
  const bool has_own_time = signal.number > std::max<Nanos>(signal.time - kOldestOwnTime, 0);
  return {signal.symbol, has_own_time ? std::min(signal.number, signal.time) : signal.time,
          pack_real(load<double>(as_bytes(signal.text).data()))};
}

}  // namespace

void Digest::put(const SummaryRecord& record, Sites& sites) {
  has_failed_ |= table_.capacity() == 0 && !table_.grow(kMostDigestTableBytes);
  if (has_failed_) return;
  const uint64_t key = table_.key_of(record, sites);
  while (!has_failed_ && !table_.put(key, record, 0)) has_failed_ = !table_.grow(kMostDigestTableBytes);
}

void Digest::finish_resize(Sites& sites) {
  if (resize_.symbol != 0) put(std::exchange(resize_, {}), sites);
}

void Digest::add(const SummaryRecord& record, Sites& sites) {
  const EventKind kind = kind_of(record.symbol);
  const auto first_field = [&] { return ByteReader(as_bytes(record.text)).get_uint(); };
  if (kind == EventKind::extension) {
    // The summary takes a free of the null address, which no program can record, for a discard.
    if (record.number == static_cast<int64_t>(Extension::discard))
      return put({make_symbol(EventKind::free, site_of(record.symbol)), record.time}, sites);
    const bool begins = record.number == static_cast<int64_t>(Extension::resize);
    if (!begins && record.number != static_cast<int64_t>(Extension::resized)) return;
    if (!begins && first_field() != 0) resize_ = {};
    finish_resize(sites);
    if (begins && first_field() != 0)
      resize_ = {make_symbol(EventKind::free, site_of(record.symbol)), record.time,
                 static_cast<int64_t>(first_field())};
    return;
  }
  if (kind == EventKind::allocate || kind == EventKind::free) finish_resize(sites);
  if (kind == EventKind::span && record.is_end() && first_field() != static_cast<uint8_t>(Phase::end)) return;
  if (kind == EventKind::digital || kind == EventKind::analog) return put(as_last_value(record), sites);
  put(record, sites);
}

bool Digest::pack(uint32_t thread, MutableBytes scratch, ByteWriter& out) const {
  void* state = scratch.data();
  size_t room = scratch.size();
  std::align(alignof(LZ4_stream_t), sizeof(LZ4_stream_t), state, room);
  ByteWriter records(scratch.last(room - sizeof(LZ4_stream_t)));
  SummaryRecord previous;
  table_.for_each([&](const EventTable::Event& event) {
    SummaryRecord record = event.record();
    record.thread = thread;
    record.write(records, std::exchange(previous, record));
  });
  out.put_uint(records.size());
  const int size =
      LZ4_compress_fast_extState(state, as_text(records.written()).data(), reinterpret_cast<char*>(out.room().data()),
                                 static_cast<int>(records.size()), static_cast<int>(out.room().size()), 1);
  return records.ok() && size > 0 && out.claim(static_cast<size_t>(size)) != nullptr;
}

void Digest::finish(uint32_t thread, Sites& sites, MutableBytes scratch, ByteWriter& out) {
  finish_resize(sites);  // a realloc nearly always succeeds
  if (table_.used() == 0 && !has_failed_) return;
  ByteWriter packed(out.room());
  if (!std::exchange(has_failed_, false) && pack(thread, scratch, packed)) {
    out.claim(packed.size());
  } else {
    out.put_uint(0);
  }
  table_.clear();
}

std::optional<Bytes> Digest::unpack(Bytes digest, Storage<uint8_t>& storage) {
  ByteReader in(digest);
  const auto size = static_cast<int>(in.get_uint32(kMostDigestTableBytes));
  if (size == 0 || !storage.reserve(static_cast<size_t>(size)) ||
      LZ4_decompress_safe(as_text(in.rest()).data(), reinterpret_cast<char*>(storage.data()),
                          static_cast<int>(in.rest().size()), size) != size)
    return std::nullopt;
  return storage.all().first(static_cast<size_t>(size));
}

}  // namespace kymo::server
