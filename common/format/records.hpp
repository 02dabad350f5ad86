// The small records of format.hpp, each with its writer beside its reader. Texts point into the bytes that were read.
#pragma once

#include "common/base/bytes.hpp"
#include "common/base/time.hpp"
#include "common/format/format.hpp"
#include "common/format/observation.hpp"

namespace kymo {

/// How much of a stream a reader has.
struct StreamPosition {
  Nanos start = 0;  // the process's start time; 0 for a reader that has nothing
  uint64_t chunks = 0;
  uint64_t events = 0;
};

struct HelloRecord {
  bool lossless = false;
  std::string_view token;
  ObserveOptions observe_options;
  uint64_t client = 0;
  StreamPosition position;
  bool holds_history = false;

  void write(auto& out) const {
    out.put_uint(lossless);
    out.put_text(token);
    observe_options.write(out);
    out.put_uint(client);
    out.put_int(position.start);
    for (const uint64_t number : {position.chunks, position.events}) out.put_uint(number);
    out.put_uint(holds_history);
  }
  static HelloRecord read(ByteReader& in) {
    return {in.get_uint() != 0,
            in.get_text(),
            ObserveOptions::read(in),
            in.get_uint(),
            StreamPosition{in.get_time(), in.get_uint(), in.get_uint()},
            !in.done() && in.get_uint() != 0};
  }
};

constexpr Nanos kLongestHold = kSecond;

struct ClockQuery {
  Nanos sent = 0;
  bool holds_history = false;

  void write(auto& out) const {
    out.put_int(sent);
    out.put_uint(holds_history);
  }
  static ClockQuery read(ByteReader& in) { return {in.get_time(), in.get_uint() != 0}; }
};

struct ClockAnswer {
  Nanos sent = 0;
  bool holds_history = false;
  Nanos received = 0;
  Nanos answered = 0;

  void write(auto& out) const {
    ClockQuery{sent, holds_history}.write(out);
    for (const Nanos time : {received, answered}) out.put_int(time);
  }
  static ClockAnswer read(ByteReader& in) { return {in.get_time(), in.get_uint() != 0, in.get_time(), in.get_time()}; }
};

struct ParameterRecord {
  std::string_view name;
  int64_t value = 0;

  void write(auto& out) const {
    out.put_text(name);
    out.put_int(value);
  }
  static ParameterRecord read(ByteReader& in) { return {in.get_text(), in.get_int()}; }
};

constexpr uint32_t kNoRank = UINT32_MAX;
constexpr std::string_view kUnknownBoot = "?";

struct ProcessRecord {
  uint32_t pid = 0;
  Nanos start = 0;
  Nanos unix_start = 0;
  std::string_view name;
  std::string_view host;
  std::string_view boot;
  uint32_t rank = kNoRank;

  void write(auto& out) const {
    out.put_uint(pid);
    out.put_int(start);
    out.put_int(unix_start);
    out.put_text(name);
    out.put_text(host);
    if (boot.empty() && rank == kNoRank) return;
    out.put_text(boot);
    out.put_uint(rank + 1U);
  }
  static ProcessRecord read(ByteReader& in) {
    return {in.get_uint32(),
            in.get_time(),
            in.get_int(),
            in.get_text(),
            in.get_text(),
            in.done() ? std::string_view() : in.get_text(),
            in.done() ? kNoRank : in.get_uint32() - 1U};
  }
};

struct SiteRecord {
  uint32_t id = 0;
  uint32_t line = 0;
  uint32_t color = 0;
  std::string_view name;
  std::string_view function;
  std::string_view file;
  std::string_view unit;
  std::string_view module;
  uint64_t address = 0;

  void write(auto& out) const {
    for (const uint32_t number : {id, line, color}) out.put_uint(number);
    for (const std::string_view text : {name, function, file, unit, module}) out.put_text(text);
    out.put_uint(address);
  }
  static SiteRecord read(ByteReader& in) {
    return {in.get_uint32(kMaxSiteId),
            in.get_uint32(),
            in.get_uint32(),
            in.get_text(),
            in.get_text(),
            in.get_text(),
            in.get_text(),
            in.get_text(),
            in.get_uint()};
  }
};

struct LastValueRecord {
  Symbol symbol = 0;
  Nanos time = 0;
  int64_t number = 0;

  void write(auto& out) const {
    out.put_uint(symbol);
    out.put_int(time);
    out.put_int(number);
  }
  static LastValueRecord read(ByteReader& in) { return {in.get_uint32(), in.get_time(), in.get_int()}; }
};

struct EndRecord {
  Nanos time = 0;
  Ending ending = Ending::exited;
  int64_t code = -1;

  void write(auto& out) const {
    out.put_int(time);
    out.put_uint(static_cast<uint8_t>(ending));
    out.put_int(code);
  }
  static EndRecord read(ByteReader& in) {
    return {in.get_time(), static_cast<Ending>(in.get_uint32(UINT8_MAX)), in.done() ? -1 : in.get_int()};
  }
};

struct BlockHeader {
  uint32_t thread = 0;
  uint64_t sequence = 0;
  uint32_t flags = 0;
  Nanos start = 0;
  Nanos end = 0;
  uint32_t start_depth = 0;
  uint32_t events = 0;
  uint32_t program_events = 0;  // calls that the program made, as opposed to the profiler's own events

  static constexpr size_t kMaxBytes = 8 * kMaxVarintBytes;

  void write(auto& out) const {
    out.put_uint(thread);
    out.put_uint(sequence);
    out.put_uint(flags);
    out.put_int(start);
    out.put_int(end - start);
    for (const uint32_t number : {start_depth, events, program_events}) out.put_uint(number);
  }
  static BlockHeader read(ByteReader& in) {
    BlockHeader header{in.get_uint32(), in.get_uint(), in.get_uint32(), in.get_time()};
    header.end = in.get_time(header.start);
    header.start_depth = in.get_uint32(kMaxDepth);
    header.events = in.get_uint32(kMaxBlockEvents);
    header.program_events = in.get_uint32();
    return header;
  }
};

/// One open zone in a checkpoint.
struct StackRecord {
  Symbol symbol = 0;
  uint32_t color = 0;
  Nanos begin = 0;
  std::string_view name;  // of a begin_named

  static constexpr size_t kMaxBytesBesideName = 5 + 5 + kMaxVarintBytes + 3;

  void write(auto& out, Nanos previous_begin) const {
    out.put_uint(symbol);
    out.put_uint(color);
    out.put_int(begin - previous_begin);
    if (kind_of(symbol) == EventKind::begin_named) out.put_text(name);
  }
  static StackRecord read(ByteReader& in, Nanos previous_begin) {
    StackRecord record{in.get_uint32(), in.get_uint32(), in.get_time(previous_begin), {}};
    if (kind_of(record.symbol) == EventKind::begin_named) record.name = in.get_text();
    return record;
  }
};

}  // namespace kymo
