#include "server/encode/summary/summary.hpp"

#include <algorithm>
#include <bit>

#include "common/format/chunk.hpp"
#include "server/encode/summary/digest.hpp"

namespace kymo::server {
namespace {

constexpr size_t kSummaryChunkBytes = size_t{64} << 10U;
constexpr size_t kShedRanks = 66;

uint64_t allocated_bytes(const SummaryRecord& record) {
  return kind_of(record.symbol) == EventKind::allocate ? ByteReader(as_bytes(record.text)).get_uint() : 0;
}

/// Lower ranks are shed first. Ends go last, since without one something may seem open that is not.
size_t shed_rank(const SummaryRecord& record) {
  if (record.is_end() || kind_of(record.symbol) == EventKind::release) return kShedRanks - 1;
  return std::bit_width(allocated_bytes(record));
}

/// Writes records as chunks of a bounded size.
class ChunkSplitter {
 public:
  ChunkSplitter(ByteWriter& out, ChunkKind kind) : out_(out), kind_(kind) {}

  /// Makes sure that a chunk with room is open. Returns true if that is a new one.
  bool prepare() {
    if (is_open_ && out_.size() - start_ < kSummaryChunkBytes) return false;
    seal();
    start_ = out_.size();
    is_open_ = true;
    out_.put_bytes(bytes_of(ChunkHeader{}));
    return true;
  }
  void seal() {
    if (std::exchange(is_open_, false) && out_.ok()) seal_chunk(out_.written().subspan(start_), kind_);
  }

 private:
  ByteWriter& out_;
  ChunkKind kind_;
  size_t start_ = 0;
  bool is_open_ = false;
};

}  // namespace

bool Summary::is_needed(const SummaryRecord& record) const {
  if (topic_of(record.symbol) == SummaryTopic::counters) return true;
  if (discard_count_ != 0 && kind_of(record.symbol) == EventKind::allocate && is_discarded(record)) return false;
  return record.time > forgotten_until_ && (!record.is_end() || record.time >= header_.complete_until);
}

bool Summary::is_discarded(const SummaryRecord& allocation) const {
  const uint64_t pool = table_.key_of({allocation.symbol}, sites_);
  return std::ranges::any_of(std::span(discards_).first(discard_count_),
                             [&](const auto& each) { return each.first == pool && each.second >= allocation.time; });
}

void Summary::discard(uint64_t pool, Nanos time) {
  size_t index = 0;
  while (index < discard_count_ && discards_[index].first != pool) ++index;
  if (index == discards_.size()) return lose(time);
  discards_[index] = {pool, std::max(discards_[index].second, time)};
  discard_count_ = std::max(discard_count_, index + 1);
}

void Summary::fold(Bytes digest, uint64_t chunk, Nanos end) {
  const std::optional<Bytes> records = Digest::unpack(digest, unpacked_);
  if (!records || (table_.capacity() == 0 && !table_.grow(limits_.bytes))) return lose(end);
  SummaryRecord previous;
  for (ByteReader in(*records); !in.done();) {
    size_t count = 0;
    for (; count < batch_.size() && !in.done(); ++count) {
      auto& [key, record] = batch_[count];
      previous = record = SummaryRecord::read(in, previous);
      table_.prefetch_slot(key = table_.key_of(record, sites_));
    }
    if (!in.ok()) return lose(end);
    for (const auto& [key, record] : std::span(batch_).first(count)) table_.prefetch_event(key);
    for (const auto& [key, record] : std::span(batch_).first(count)) put(key, record, chunk);
  }
}

void Summary::put(uint64_t key, const SummaryRecord& record, uint64_t chunk) {
  if (kind_of(record.symbol) == EventKind::free && record.number == 0) return discard(key, record.time);
  const SummaryTopic topic = topic_of(record.symbol);
  if (kind_of(record.symbol) == EventKind::rejoin && record.number != 0) {
    SummaryHeader::LeftOut& holds = header_.left_out[static_cast<size_t>(topic)];
    holds = {holds.count + 1, 0, site_of(static_cast<Symbol>(record.number))};
  }
  const bool may_be_undone = (topic == SummaryTopic::spans || topic == SummaryTopic::blocks) && !record.is_end();
  if (may_be_undone && record.time <= ends_shed_until_) return leave_out(record);
  if (table_.put(key, record, chunk)) return;
  make_room();
  // The table may still have the event that this one replaces.
  if (!table_.put(key, record, chunk)) lose(record.time);
}

void Summary::make_room() {
  table_.keep_if([&](const Event& event) { return is_needed(event.record()); });
  if (table_.used() < table_.capacity() / 2 || table_.grow(limits_.bytes)) return;
  while (table_.used() > table_.capacity() / 4 * 3) shed();
}

/// Sheds a quarter of the topic that takes most room.
void Summary::shed() {
  std::array<size_t, kSummaryTopics> by_topic{};
  table_.for_each([&](const Event& event) { by_topic[static_cast<size_t>(topic_of(event.symbol))] += event.bytes(); });
  const auto* largest = std::max_element(by_topic.begin(), by_topic.end());
  const auto topic = static_cast<SummaryTopic>(largest - by_topic.begin());

  std::array<uint32_t, kShedRanks> by_rank{};
  table_.for_each([&](const Event& event) {
    if (topic_of(event.symbol) == topic) by_rank[shed_rank(event.record())] += static_cast<uint32_t>(event.bytes());
  });
  // All events below `last_rank` go, and of that rank the first `rest` bytes.
  size_t last_rank = 0;
  size_t rest = *largest / 4;
  for (; by_rank[last_rank] < rest; ++last_rank) rest -= by_rank[last_rank];

  table_.keep_if([&](const Event& event) {
    const SummaryRecord record = event.record();
    if (topic_of(event.symbol) != topic) return true;
    const size_t rank = shed_rank(record);
    if (rank > last_rank || (rank == last_rank && rest == 0)) return true;
    if (rank == last_rank) rest -= std::min(rest, event.bytes());
    leave_out(record);
    return false;
  });
}

void Summary::leave_out(const SummaryRecord& record) {
  if (record.is_end()) {
    ends_shed_until_ = std::max(ends_shed_until_, record.time);
    return;
  }
  SummaryHeader::LeftOut& left_out = header_.left_out[static_cast<size_t>(topic_of(record.symbol))];
  left_out = {left_out.count + 1, left_out.bytes + std::min<uint64_t>(allocated_bytes(record), kMaxAmount),
              site_of(record.symbol)};
}

void Summary::fold_pause(Nanos time, uint64_t chunk) {
  header_.paused_at = time;
  pause_chunk_ = chunk;
  forgotten_until_ = std::max(forgotten_until_, time);
}

void Summary::lose(Nanos end) {
  header_.is_incomplete = true;
  forgotten_until_ = std::max(forgotten_until_, end);
}

void Summary::clear() {
  table_.clear();
  header_ = {.complete_until = header_.complete_until};
}

size_t Summary::bound() const {
  constexpr size_t kChunkOverhead = sizeof(ChunkHeader) + 1;
  return table_.used() + (table_.used() / kSummaryChunkBytes + 4) * kChunkOverhead + SummaryHeader::kMaxBytes;
}

void Summary::write(ByteWriter& out, uint64_t missed_from) const {
  if (!is_on()) return put_unknown_summary(out);
  ChunkSplitter values(out, ChunkKind::last_values);
  table_.for_each([&](const Event& event) {
    if (topic_of(event.symbol) != SummaryTopic::counters || event.chunk < missed_from) return;
    values.prepare();
    LastValueRecord{event.symbol, event.time, event.number}.write(out);
  });
  values.seal();

  SummaryHeader header = header_;
  header.lacks_blocks = !limits_.has_blocks;
  if (pause_chunk_ < missed_from) header.paused_at = 0;
  ChunkSplitter parts(out, ChunkKind::summary);
  parts.prepare();
  out.put_uint(kSummaryFirst);
  header.write(out);
  SummaryRecord previous;
  table_.for_each([&](const Event& event) {
    SummaryRecord record = event.record();
    if (topic_of(event.symbol) == SummaryTopic::counters || !is_needed(record)) return;
    if (parts.prepare()) {
      out.put_uint(0);
      previous = {};
    }
    record.is_missed = event.chunk >= missed_from;
    record.write(out, std::exchange(previous, record));
  });
  parts.seal();
  put_chunk(out, ChunkKind::summary, [](ByteWriter& body) { body.put_uint(kSummaryLast); });
}

}  // namespace kymo::server
