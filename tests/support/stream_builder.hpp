// Builds streams with exact times for tests, without a server.
#pragma once

#include <deque>
#include <map>

#include "client/capture/index/indexer.hpp"
#include "client/capture/storage/capture.hpp"
#include "common/format/block_writer.hpp"
#include "tests/support/namespaces.hpp"

namespace kymo::test {

struct TrueZone {
  std::string name;
  uint32_t depth = 0;
  Nanos begin = 0;
  Nanos end = 0;
  bool unfinished = true;
  int parent = -1;  // the parent's index among the thread's zones
  std::vector<int64_t> numbers;
  bool is_lost = false;  // the whole zone was in a gap
};

struct TrueAmount {
  int zone = 0;
  std::string metric;
  int64_t value = 0;
  Nanos time = 0;
};

struct TrueGap {
  Nanos begin = 0;
  Nanos end = 0;
};

struct TruePoint {
  Nanos time = 0;
  int64_t number = 0;
};

/// Writes a stream as a server would. It also keeps every event in plain lists, from which tests compute expected
/// results.
class StreamBuilder {
 public:
  explicit StreamBuilder(uint32_t threads);

  /// Sets a name's source location, before its first use. Other names are at line 7 of "file.cpp".
  void declare(const std::string& name, const std::string& file, uint32_t line, const std::string& unit = {},
               std::string_view function = "function");

  // A thread's times must not go back.
  void begin(uint32_t thread, const std::string& name, Nanos time, bool named_at_run_time = false);
  void end(uint32_t thread, Nanos time);
  void number(uint32_t thread, int64_t value, Nanos time);
  void amount(uint32_t thread, const std::string& metric, int64_t value, Nanos time);
  void text(uint32_t thread, const std::string& text, Nanos time) {
    add(thread, make_symbol(EventKind::zone_text), time, 0, text);
  }
  void color(uint32_t thread, int64_t rgb, Nanos time) { add(thread, make_symbol(EventKind::zone_color), time, rgb); }
  void counter(uint32_t thread, const std::string& name, int64_t value, Nanos time);
  void frame(uint32_t thread, Nanos time);
  void message(uint32_t thread, const std::string& text, Nanos time);
  /// Adds an event of any other kind, for which no list is kept.
  void event(uint32_t thread, EventKind kind, const std::string& name, Nanos time, int64_t number = 0,
             std::string_view text = {}, const std::string& unit = {});

  /// Ends the thread's block. A `lost` block is replaced by a gap. The lists of zones reflect the gap if the next block
  /// is kept.
  void flush(uint32_t thread, bool lost = false);
  /// Flushes every thread, and says that all is complete up to `time`. Open zones then reach to there.
  void progress(Nanos time);
  void finish(Nanos time);

  [[nodiscard]] size_t depth(uint32_t thread) const { return writers_[thread].stack.size(); }
  [[nodiscard]] Bytes bytes() { return stream_.written(); }
  /// For appending a chunk of any other kind.
  [[nodiscard]] Buffer& stream() { return stream_; }

  std::vector<std::vector<TrueZone>> zones;  // by thread, in order of beginning
  std::vector<std::vector<TrueAmount>> amounts;
  std::vector<std::vector<TrueGap>> gaps;
  std::map<std::string, std::vector<TruePoint>> counters;
  std::vector<Nanos> frames;

 private:
  struct Writer {
    std::unique_ptr<BlockWriter> block = std::make_unique<BlockWriter>();
    BlockHeader header;
    Buffer checkpoint;
    std::vector<std::pair<int, Symbol>> stack;
    // As they were when the block started.
    Nanos start = 0;
    size_t zones = 0;
    size_t amounts = 0;
    int innermost = -1;
  };

  Symbol symbol_for(EventKind kind, const std::string& name, const std::string& unit = {});
  void add(uint32_t thread, Symbol symbol, Nanos time, int64_t value = 0, std::string_view text = {});
  void start_block(uint32_t thread, Nanos time);
  void forget_block(uint32_t thread);

  Buffer stream_;
  std::map<std::pair<std::string, std::string>, uint32_t> sites_;  // by name and unit
  std::deque<Writer> writers_;
};

/// The text of an event that has several numbers.
std::string fields_of(std::initializer_list<uint64_t> numbers);

/// Adds seeded random events to all threads: recursion, equal times, long silences, and blocks of every size.
/// Returns the time after the last of them.
Nanos add_random_events(StreamBuilder& builder, uint64_t seed, size_t events, Nanos start);

/// A capture that is fed as the ingest thread would feed it.
class LiveCapture {
 public:
  explicit LiveCapture(size_t cache_bytes = kDefaultCacheBytes, Deriver* deriver = nullptr);

  /// Takes what the stream has gained since the last call, and publishes a snapshot.
  void catch_up(Bytes stream);
  /// Saves the capture, and returns `path`.
  std::string save(const std::string& path);

  Capture capture;
  Indexer indexer;

 private:
  size_t taken_ = sizeof(Preamble);
};

}  // namespace kymo::test
