// Encodes the tests' synthetic streams, and feeds them to a live capture.
#include "tests/support/stream_builder.hpp"

#include <random>

#include "client/capture/storage/open.hpp"

namespace kymo::test {

StreamBuilder::StreamBuilder(uint32_t threads) : zones(threads), amounts(threads), gaps(threads), writers_(threads) {
  stream_.put_bytes(bytes_of(Preamble{}));
  put_chunk(stream_, ChunkKind::process, [](Buffer& body) { ProcessRecord{100, 0, 0, "built", "here"}.write(body); });
  for (uint32_t thread = 0; thread < threads; ++thread) {
    writers_[thread].header.thread = thread + 1;
    start_block(thread, 0);
    flush(thread);  // so that a thread's index in the capture is its number here
  }
}

void StreamBuilder::declare(const std::string& name, const std::string& file, uint32_t line, const std::string& unit,
                            std::string_view function) {
  const auto [entry, added] = sites_.try_emplace({name, unit}, static_cast<uint32_t>(sites_.size() + 1));
  const SiteRecord record{entry->second, line, 0, name, function, file, unit};
  if (added) put_chunk(stream_, ChunkKind::sites, [&](Buffer& body) { record.write(body); });
}

Symbol StreamBuilder::symbol_for(EventKind kind, const std::string& name, const std::string& unit) {
  declare(name, "file.cpp", 7, unit);
  return make_symbol(kind, sites_[{name, unit}]);
}

void StreamBuilder::add(uint32_t thread, Symbol symbol, Nanos time, int64_t value, std::string_view text) {
  if (writers_[thread].block->room() == 0) flush(thread);
  writers_[thread].block->add(symbol, time, value, text);
}

void StreamBuilder::begin(uint32_t thread, const std::string& name, Nanos time, bool named_at_run_time) {
  const Symbol symbol = named_at_run_time ? symbol_for(EventKind::begin_named, "") : symbol_for(EventKind::begin, name);
  add(thread, symbol, time, 0, name);
  auto& stack = writers_[thread].stack;
  zones[thread].push_back(
      {name, static_cast<uint32_t>(stack.size()), time, time, true, stack.empty() ? -1 : stack.back().first});
  stack.emplace_back(zones[thread].size() - 1, symbol);
}

void StreamBuilder::end(uint32_t thread, Nanos time) {
  add(thread, make_symbol(EventKind::end), time);
  TrueZone& zone = zones[thread][writers_[thread].stack.back().first];
  zone.end = time;
  zone.unfinished = false;
  writers_[thread].stack.pop_back();
}

void StreamBuilder::number(uint32_t thread, int64_t value, Nanos time) {
  add(thread, make_symbol(EventKind::zone_number), time, value);
  zones[thread][writers_[thread].stack.back().first].numbers.push_back(value);
}

void StreamBuilder::amount(uint32_t thread, const std::string& metric, int64_t value, Nanos time) {
  add(thread, symbol_for(EventKind::zone_amount, metric), time, value);
  amounts[thread].push_back({writers_[thread].stack.back().first, metric, value, time});
}

void StreamBuilder::counter(uint32_t thread, const std::string& name, int64_t value, Nanos time) {
  add(thread, symbol_for(EventKind::counter_integer, name), time, value);
  counters[name].push_back({time, value});
}

void StreamBuilder::frame(uint32_t thread, Nanos time) {
  add(thread, symbol_for(EventKind::frame, "frame"), time);
  frames.push_back(time);
}

void StreamBuilder::message(uint32_t thread, const std::string& text, Nanos time) {
  add(thread, make_symbol(EventKind::message), time, 0, text);
}

void StreamBuilder::event(uint32_t thread, EventKind kind, const std::string& name, Nanos time, int64_t number,
                          std::string_view text, const std::string& unit) {
  add(thread, name.empty() ? make_symbol(kind) : symbol_for(kind, name, unit), time, number, text);
}

void StreamBuilder::start_block(uint32_t thread, Nanos time) {
  Writer& writer = writers_[thread];
  writer.block->reset(time);
  writer.start = time;
  writer.zones = zones[thread].size();
  writer.amounts = amounts[thread].size();
  writer.innermost = writer.stack.empty() ? -1 : writer.stack.back().first;
  writer.header.flags = kBlockCheckpoint;
  writer.header.start_depth = static_cast<uint32_t>(writer.stack.size());
  writer.checkpoint = {};
  writer.checkpoint.put_uint(100 + thread);
  writer.checkpoint.put_text("thread " + std::to_string(thread));
  Nanos previous = 0;
  for (const auto& [index, symbol] : writer.stack) {
    const TrueZone& zone = zones[thread][index];
    StackRecord{symbol, 0, zone.begin, zone.name}.write(writer.checkpoint, std::exchange(previous, zone.begin));
  }
}

void StreamBuilder::forget_block(uint32_t thread) {
  const Writer& writer = writers_[thread];
  gaps[thread].push_back({writer.start, writer.block->time()});
  amounts[thread].resize(writer.amounts);
  for (TrueZone& zone : std::span(zones[thread]).subspan(writer.zones)) zone.is_lost = !zone.unfinished;
  for (int index = writer.innermost; index >= 0; index = zones[thread][index].parent) {
    if (!std::exchange(zones[thread][index].unfinished, true)) zones[thread][index].end = writer.start;
  }
}

void StreamBuilder::flush(uint32_t thread, bool lost) {
  Writer& writer = writers_[thread];
  static std::vector<uint8_t> scratch;
  static std::vector<uint8_t> bytes;
  scratch.resize(std::max(scratch.size(), BlockWriter::scratch_bound(writer.checkpoint.size())));
  bytes.resize(std::max(bytes.size(), BlockWriter::chunk_bound(writer.checkpoint.size())));
  ByteWriter chunk(bytes);
  writer.header.program_events = writer.block->events();
  writer.block->finish(writer.header, writer.checkpoint.written(), scratch, chunk);
  if (lost) {
    forget_block(thread);
    put_chunk(stream_, ChunkKind::gap, [&](Buffer& body) { body.put_uint(writer.block->events()); });
  } else {
    stream_.put_bytes(chunk.written());
  }
  ++writer.header.sequence;
  start_block(thread, writer.block->time());
}

void StreamBuilder::progress(Nanos time) {
  for (uint32_t thread = 0; thread < writers_.size(); ++thread) {
    flush(thread);
    for (const auto& [index, symbol] : writers_[thread].stack) zones[thread][index].end = time;
  }
  put_chunk(stream_, ChunkKind::progress, [&](Buffer& body) { body.put_int(time); });
}

void StreamBuilder::finish(Nanos time) {
  progress(time);
  put_chunk(stream_, ChunkKind::end, [&](Buffer& body) { EndRecord{time, Ending::exited}.write(body); });
}

std::string fields_of(std::initializer_list<uint64_t> numbers) {
  Buffer text;
  for (const uint64_t number : numbers) text.put_uint(number);
  return std::string(as_text(text.written()));
}

Nanos add_random_events(StreamBuilder& builder, uint64_t seed, size_t events, Nanos start) {
  std::mt19937_64 random(seed);
  const auto below = [&](uint64_t bound) { return random() % bound; };
  const auto threads = static_cast<uint32_t>(builder.zones.size());
  const uint64_t deepest = 2 + below(12);
  const uint64_t block_events = seed % 3 == 0 ? 5000 : seed % 3 == 1 ? 3 : 40;
  Nanos time = start;
  for (size_t event = 0; event < events; ++event) {
    if (below(3) != 0) time += static_cast<Nanos>(below(below(5000) == 0 ? 5'000'000 : 200));
    const auto thread = static_cast<uint32_t>(below(2) == 0 ? 0 : below(threads));
    const size_t depth = builder.depth(thread);
    const uint64_t choice = below(100);
    // Outer zones are long, so that they span leaves and whole nodes.
    const bool may_end = depth > 2 || (depth != 0 && below(depth == 1 ? 5000 : 100) == 0);
    if (choice < 6) {
      builder.counter(thread, choice < 5 ? "often" : "seldom", static_cast<int64_t>(below(2000)) - 1000, ++time);
    } else if (choice < 7) {
      builder.frame(0, ++time);
    } else if (choice < 9 && depth != 0) {
      builder.number(thread, static_cast<int64_t>(event), time);
    } else if (may_end && (choice < 56 || depth > deepest)) {
      builder.end(thread, time);
    } else {
      builder.begin(thread, "zone " + std::to_string(below(1 + below(12))), time, choice > 95);
    }
    if (below(block_events) == 0) builder.flush(thread);
  }
  return time + 1;
}

LiveCapture::LiveCapture(size_t cache_bytes, Deriver* deriver)
    : capture(std::move(*File::create_spool()), Store::Access::append, cache_bytes),
      indexer(capture.store, capture.dictionary, {}, deriver) {}

void LiveCapture::catch_up(Bytes stream) {
  for (Chunk chunk; parse_chunk(stream.subspan(taken_), chunk) == ChunkCheck::ok; taken_ += chunk.size()) {
    std::vector<uint8_t> copy(&stream[taken_], &stream[taken_] + chunk.size());
    indexer.append(0, copy);
  }
  capture.publish(indexer.snapshot());
}

std::string LiveCapture::save(const std::string& path) {
  Result<FileStamp> saved = save_capture(capture, capture.snapshot()->bytes, {}, path);
  if (!saved.ok()) throw std::runtime_error(saved.error().message);
  return path;
}

}  // namespace kymo::test
