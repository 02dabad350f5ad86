#include "client/record/launch/id_translation.hpp"

namespace kymo::record {
namespace {

/// Copies a block's unpacked columns, with some of their texts replaced.
class ColumnSplicer {
 public:
  explicit ColumnSplicer(Bytes columns) : rest_(columns) {}

  /// Translates the thread id that follows the first `skipped` numbers of `text`, unless the id is 0. `text` must lie
  /// in the columns, after all texts that have been replaced so far.
  void replace_id(Bytes text, int skipped, NamespaceIds& ids) {
    Buffer replacement;
    ByteReader in(text);
    for (; skipped != 0; --skipped) replacement.put_uint(in.get_uint());
    const uint32_t inner = in.get_uint32();
    if (!in.ok() || inner == 0) return;
    replacement.put_uint(ids.outer_id(inner));
    replacement.put_bytes(in.rest());

    Buffer length;
    length.put_uint(text.size());
    const auto start = static_cast<size_t>(text.data() - rest_.data());
    out_.put_bytes(rest_.first(start - length.size()));
    out_.put_text(as_text(replacement.written()));
    rest_ = rest_.subspan(start + text.size());
  }

  [[nodiscard]] bool has_replaced() const { return out_.size() != 0; }
  Bytes finish() {
    out_.put_bytes(rest_);
    return out_.written();
  }

 private:
  Bytes rest_;
  Buffer out_;
};

}  // namespace

bool IdTranslation::translate_process(Bytes old, Buffer& body) {
  ByteReader in(old);
  ProcessRecord record = ProcessRecord::read(in);
  has_seen_process_ = true;
  if (!in.ok() || pid_ == 0 || record.pid == pid_) return false;
  ids_.emplace(pid_, std::exchange(record.pid, pid_)).refresh();
  record.write(body);
  body.put_bytes(in.rest());
  return true;
}

bool IdTranslation::translate_block(Bytes old, Buffer& body) {
  if (!block_.decode(old)) return false;
  ColumnSplicer splicer(block_.columns());
  if (block_.is_checkpoint()) splicer.replace_id(as_bytes(ByteReader(block_.columns()).get_text()), 0, *ids_);
  // A wait may name the thread that it joins, after its flags.
  auto payload = block_.payloads.begin();
  for (const uint16_t index : block_.symbols) {
    const Symbol symbol = block_.palette[index];
    if (kind_of(symbol) == EventKind::wait) splicer.replace_id(as_bytes(payload->text), 1, *ids_);
    if (has_payload(symbol)) ++payload;
  }
  if (!splicer.has_replaced()) return false;
  block_.header.write(body);
  body.put_packed(splicer.finish());
  return true;
}

bool IdTranslation::translate_observations(Bytes old, Buffer& body) {
  ByteReader head(old);
  body.put_uint(head.get_uint());
  body.put_int(head.get_time());
  std::vector<uint8_t> contents;
  if (!head.ok() || !unpack(head.rest(), kMaxStreamChunkBytes, contents)) return false;
  Buffer translated;
  std::array<uint64_t, kMaxSampleDepth> addresses{};
  Nanos time = 0;
  for (ByteReader in(contents); !in.done();) {
    Observation observation = Observation::read(in, time, addresses);
    if (!in.ok()) return false;
    if (observation.pid != 0) observation.pid = pid_;
    if (observation.thread != 0) observation.thread = ids_->outer_id(observation.thread);
    if (observation.kind == Observed::command) observation.number = 0;
    if (observation.kind == Observed::born)
      observation.number =
          static_cast<int64_t>(uint64_t{pid_} << 32U | ids_->outer_id(static_cast<uint32_t>(observation.number)));
    observation.write(translated, std::exchange(time, observation.time));
  }
  body.put_packed(translated.written());
  return true;
}

bool IdTranslation::translate(const Chunk& chunk, Buffer& body) {
  if (chunk.header.kind == ChunkKind::process) return translate_process(chunk.body, body);
  if (!ids_) return false;
  if (chunk.header.kind == ChunkKind::block) return translate_block(chunk.body, body);
  return chunk.header.kind == ChunkKind::observations && translate_observations(chunk.body, body);
}

void IdTranslation::translate(std::vector<uint8_t>& chunks) {
  if (has_seen_process_ && !ids_) return;
  Buffer out;
  Chunk chunk;
  for (Bytes rest = chunks; frame_chunk(rest, chunk) == ChunkCheck::ok; rest = rest.subspan(chunk.size())) {
    if (Buffer body; translate(chunk, body)) {
      put_chunk(out, chunk.header.kind, [&](Buffer& to) { to.put_bytes(body.written()); });
    } else {
      out.put_bytes(rest.first(chunk.size()));
    }
  }
  chunks.assign(out.written().begin(), out.written().end());
}

}  // namespace kymo::record
