#include "client/record/network/stream_parser.hpp"

#include <fmt/core.h>

#include "client/capture/model/text.hpp"

namespace kymo::record {
namespace {

Error foreign() {
  return {"it does not speak Kymo's protocol"};
}

}  // namespace

MutableBytes StreamParser::room() {
  // Small until the stream has proved busy: a launched program may have thousands of processes.
  constexpr size_t kFirstBytes = size_t{16} << 10U;
  if (buffer_.size() - size_ < kFirstBytes / 2) buffer_.resize(std::max(2 * buffer_.size(), kFirstBytes));
  return MutableBytes(buffer_).subspan(size_);
}

Status StreamParser::read_preamble(Bytes& rest) {
  Preamble preamble;
  std::memcpy(static_cast<void*>(&preamble), rest.data(), std::min(rest.size(), sizeof preamble));
  if (preamble.magic != Preamble{}.magic) return foreign();
  if (rest.size() < sizeof preamble) return {};
  if (check_preamble(preamble) != PreambleCheck::ok) {
    return Error{fmt::format("it sends format version {}, and this Kymo reads up to version {}: use a newer Kymo",
                             preamble.version, kFormatVersion)};
  }
  rest = rest.subspan(sizeof preamble);
  stage_ = Stage::greeting;
  return {};
}

Status StreamParser::read_greeting(const Chunk& chunk) {
  constexpr size_t kMaxReasonBytes = 500;
  ByteReader in(chunk.body);
  if (chunk.header.kind == ChunkKind::refusal) return Error{printable(in.get_text().substr(0, kMaxReasonBytes))};
  if (chunk.header.kind == ChunkKind::process) stage_ = Stage::stream;
  return {};
}

void StreamParser::follow(const Chunk& chunk) {
  ByteReader in(chunk.body);
  timing.ends_with_progress = chunk.header.kind == ChunkKind::progress;
  switch (chunk.header.kind) {
    case ChunkKind::progress: timing.progress = in.get_time(); break;
    case ChunkKind::clock_answer: timing.answer = ClockAnswer::read(in); break;
    case ChunkKind::process: {
      const ProcessRecord process = ProcessRecord::read(in);
      pid_ = process.pid;
      start_ = process.start;
      break;
    }
    case ChunkKind::place: position_ = {start_, in.get_uint(), in.get_uint()}; break;
    case ChunkKind::sites: site_bytes_ += chunk.body.size(); break;
    case ChunkKind::observations: position_.chunks += in.get_uint() != 0 ? 1 : 0; break;
    case ChunkKind::pause: ++position_.chunks; break;
    case ChunkKind::block:
    case ChunkKind::lost:
      ++position_.chunks;
      position_.events += chunk.header.kind == ChunkKind::lost ? in.get_uint() : BlockHeader::read(in).program_events;
      break;
    case ChunkKind::gap:
      position_.events += in.get_uint();
      position_.chunks = in.get_uint();
      break;
    case ChunkKind::end:
      ending_ = EndRecord::read(in).ending;
      stage_ = Stage::ended;
      break;
    default: break;
  }
}

StreamParser StreamParser::resumed() const {
  StreamParser next;
  next.position_ = position_;
  return next;
}

Status StreamParser::take(size_t size, std::vector<uint8_t>& chunks) {
  constexpr size_t kBusyBytes = size_t{256} << 10U;
  size_ += size;
  timing = {};
  Bytes rest(buffer_.data(), size_);
  Status status = stage_ == Stage::preamble ? read_preamble(rest) : Status();
  const uint8_t* first = rest.data();
  while (status.ok() && stage_ != Stage::preamble && stage_ != Stage::ended) {
    Chunk chunk;
    const ChunkCheck check = parse_chunk(rest, chunk);
    if (check == ChunkCheck::damaged || is_index(chunk.header.kind)) {
      const bool is_large = chunk.header.magic == kChunkMagic && chunk.header.size > kMaxStreamChunkBytes;
      status = has_begun() ? Error{is_large ? "it sent a chunk of over 16 MiB" : "it sent a damaged chunk"} : foreign();
    }
    if (check != ChunkCheck::ok || !status.ok()) break;
    if (stage_ == Stage::greeting) status = read_greeting(chunk);
    rest = rest.subspan(chunk.size());
    if (!has_begun()) {
      first = rest.data();
    } else {
      follow(chunk);
    }
  }
  chunks.assign(first, rest.data());

  const bool was_filled = size_ == buffer_.size();
  std::memmove(buffer_.data(), rest.data(), rest.size());
  size_ = rest.size();
  timing.ends_with_progress &= rest.empty();
  if (was_filled && buffer_.size() < kBusyBytes) buffer_.resize(2 * buffer_.size());
  return status;
}

}  // namespace kymo::record
