// Writes what a program with Tracy's client would send, in protocol 82 or 69. A tick is a nanosecond, and the program
// starts at tick 0. The numbers and the layouts are spelled out here, so that they check the bridge's own table.
#pragma once

#include <lz4.h>

#include <string>
#include <utility>
#include <vector>

#include "common/base/bytes.hpp"
#include "common/base/time.hpp"

namespace kymo::test {

/// The first byte of an item, in each of the two protocols.
struct ItemKind {
  uint8_t in_82;
  uint8_t in_69;
};

namespace wire {
constexpr ItemKind kZoneText{0, 0};
constexpr ItemKind kZoneName{1, 1};
constexpr ItemKind kMessage{2, 2};
constexpr ItemKind kStackOfThread{10, 10};
constexpr ItemKind kScriptStackOfThread{11, 11};
constexpr ItemKind kSample{12, 12};
constexpr ItemKind kWaitSample{15, 13};
constexpr ItemKind kFrameImage{18, 14};
constexpr ItemKind kZoneBegin{19, 15};
constexpr ItemKind kZoneBeginWithStack{22, 16};
constexpr ItemKind kZoneEnd{25, 17};
constexpr ItemKind kLockRelease{30, 20};
constexpr ItemKind kAllocate{35, 25};
constexpr ItemKind kFree{37, 27};
constexpr ItemKind kGpuBegin{45, 33};
constexpr ItemKind kGpuEnd{49, 37};
constexpr ItemKind kPlotInteger{55, 43};
constexpr ItemKind kContextSwitch{58, 46};
constexpr ItemKind kWakeup{59, 47};
constexpr ItemKind kGpuTime{60, 48};
constexpr ItemKind kFrameCount{63, 50};
constexpr ItemKind kTerminate{73, 57};
constexpr ItemKind kThreadContext{75, 59};
constexpr ItemKind kGpuCalibration{76, 60};
constexpr ItemKind kFrameMark{83, 67};
constexpr ItemKind kFrameEnd{85, 69};
constexpr ItemKind kVsync{86, 70};
constexpr ItemKind kSourceLocation{87, 71};
constexpr ItemKind kLockMark{90, 74};
constexpr ItemKind kGpuContext{95, 79};
constexpr ItemKind kStackFrame{96, 80};
constexpr ItemKind kPower{98, 82};
constexpr ItemKind kThreadOwner{99, 83};
constexpr ItemKind kCycleSample{100, 84};
constexpr ItemKind kParameter{107, 91};
constexpr ItemKind kText{112, 96};
constexpr ItemKind kSecondText{113, 97};
constexpr ItemKind kString{119, 100};
constexpr ItemKind kThreadName{120, 101};
constexpr ItemKind kStackPayload{123, 104};
constexpr ItemKind kScriptStackPayload{124, 105};
constexpr ItemKind kImagePayload{126, 107};
constexpr ItemKind kExternalName{127, 108};
constexpr ItemKind kExternalThreadName{128, 109};
}  // namespace wire

template <typename... Values>
std::string packed_fields(Values... values) {
  std::string bytes;
  (bytes.append(as_text(bytes_of(values))), ...);
  return bytes;
}

/// A frame with those items: its size, and an LZ4 block.
inline std::string compressed_frame(std::string_view items) {
  std::string block(static_cast<size_t>(LZ4_compressBound(static_cast<int>(items.size()))), '\0');
  const int size =
      LZ4_compress_default(items.data(), block.data(), static_cast<int>(items.size()), static_cast<int>(block.size()));
  return packed_fields(size).append(block, 0, static_cast<size_t>(size));
}

class HandmadeStream {
 public:
  static constexpr uint32_t kPid = 100;  // also the first thread's id
  static constexpr uint8_t kOnDemand = 1;
  static constexpr uint8_t kSplitSamples = 8;
  // A thread's state as it leaves a core.
  static constexpr uint8_t kSleeping = 101;
  static constexpr uint8_t kRunnable = 103;

  explicit HandmadeStream(uint32_t version = 82, uint8_t flags = 0, double tick = 1) : protocol(version) {
    const auto padded = [](std::string text, size_t size) { return text.append(size - text.size(), '\0'); };
    bytes_ = packed_fields(tick, int64_t{0}, int64_t{0});
    bytes_.append(protocol == 69 ? 16 : 8, '\0');  // the timer's delay and resolution
    bytes_ += packed_fields(uint64_t{1'700'000'000}, uint64_t{0}, uint64_t{kPid}, kMillisecond, flags);
    bytes_ += padded("", 17) + padded("game", 64) + padded("OS: any\nUser: ada@console (Ada)\n", 1024);
    if ((flags & kOnDemand) != 0) bytes_ += packed_fields(uint64_t{0}, int64_t{0});
  }

  template <typename... Values>
  void item(ItemKind kind, Values... fields) {
    add(number_of(kind), packed_fields(fields...));
  }
  /// An item that has an address, and data with a 16-bit length.
  void data(ItemKind kind, uint64_t address, std::string_view text) {
    add(number_of(kind), packed_fields(address, static_cast<uint16_t>(text.size())).append(text));
  }
  /// Adds any bytes as an item. A frame ends when it is full, as the client's do.
  void add(uint8_t kind, std::string_view rest) {
    constexpr size_t kFrameBytes = size_t{256} << 10U;
    if (items_.size() + 1 + rest.size() > kFrameBytes) end_frame();
    items_.append(1, static_cast<char>(kind)).append(rest);
  }
  void end_frame() {
    if (!items_.empty()) bytes_ += compressed_frame(std::exchange(items_, {}));
  }
  /// All that follows the handshake's status byte. It ends the frame.
  const std::string& bytes() {
    end_frame();
    return bytes_;
  }

  /// A text for the next item.
  void text(std::string_view text, ItemKind kind = wire::kText) {
    constexpr size_t kShortest = 256;
    if (protocol == 82 && text.size() < kShortest)
      return add(static_cast<uint8_t>(kind.in_82 + 2), packed_fields(static_cast<uint8_t>(text.size())).append(text));
    const auto length = static_cast<uint16_t>(text.size() - (protocol == 82 ? kShortest : 0));
    add(number_of(kind), packed_fields(length).append(text));
  }

  // From a thread's queue.

  void thread(uint32_t id) {
    item(wire::kThreadContext, id);
    thread_time_ = 0;
  }
  /// The distance from the thread's previous time.
  int64_t thread_distance(Nanos time) { return time - std::exchange(thread_time_, time); }
  void begin(uint64_t location, Nanos time, ItemKind kind = wire::kZoneBegin) {
    timed(kind, {}, thread_distance(time), packed_fields(location));
  }
  void end(Nanos time) { timed(wire::kZoneEnd, {}, thread_distance(time), {}); }
  void zone(uint64_t location, Nanos from, Nanos to) {
    begin(location, from);
    end(to);
  }
  void describe(ItemKind kind, std::string_view words) {
    text(words);
    item(kind);
  }
  void message(std::string_view words, Nanos time) {
    constexpr uint8_t kInformation = 0x20;
    text(words);
    protocol == 82 ? item(wire::kMessage, time, kInformation) : item(wire::kMessage, time);
  }

  // From the serial queue.

  int64_t serial_distance(Nanos time) { return time - std::exchange(serial_time_, time); }
  void allocate(uint32_t id, uint64_t address, uint32_t size, Nanos time) {
    item(wire::kAllocate, serial_distance(time), id, address, size, uint16_t{0});
  }
  void free(uint32_t id, uint64_t address, Nanos time) { item(wire::kFree, serial_distance(time), id, address); }

  // From the operating system.

  /// Innermost first.
  void stack(const std::vector<uint64_t>& addresses) {
    std::string payload;
    for (const uint64_t address : addresses) payload += packed_fields(address);
    data(wire::kStackPayload, 0, payload);
  }
  void sample(uint32_t id, Nanos time, const std::vector<uint64_t>& addresses, ItemKind kind = wire::kSample) {
    stack(addresses);
    const std::string own = packed_fields(id);
    timed(kind, protocol == 82 ? own : "", system_distance(time), protocol == 82 ? "" : own);
  }
  void context_switch(uint8_t core, uint32_t leaving, uint8_t state, uint32_t coming, Nanos time) {
    add(number_of(wire::kContextSwitch), packed_fields(system_distance(time), leaving, coming, core, uint8_t{0}, state)
                                             .append(protocol == 82 ? 3 : 0, '\0'));
  }
  void wakeup(uint32_t id, uint8_t core_of_waker, Nanos time) {
    protocol == 82 ? item(wire::kWakeup, system_distance(time), id, core_of_waker, uint16_t{0})
                   : item(wire::kWakeup, system_distance(time), id);
  }

  // Answers. Each must follow the item that makes the bridge ask.

  /// Answers the oldest request for a source location. The texts get new addresses.
  void answer_location(std::string_view name, uint32_t line = 1) {
    const uint64_t address = next_address_ += 3;
    item(wire::kSourceLocation, address, address + 1, address + 2, line, uint16_t{0}, uint8_t{0});
    data(wire::kString, address, name);
    data(wire::kString, address + 1, "function");
    data(wire::kString, address + 2, "game.cpp");
  }
  void answer_thread(uint32_t id, std::string_view name) { data(wire::kThreadName, id, name); }
  void answer_thread_on_core(uint32_t id, uint32_t pid, std::string_view name, std::string_view process) {
    item(wire::kThreadOwner, uint64_t{id}, uint64_t{pid});
    data(wire::kExternalThreadName, id, name);
    data(wire::kExternalName, id, process);
  }
  /// The functions at an address, innermost first.
  void answer_frames(uint64_t address, const std::vector<std::string_view>& functions) {
    text("/bin/game");
    item(wire::kFrameCount, address, static_cast<uint8_t>(functions.size()));
    for (const std::string_view function : functions) {
      text(function);
      text("game.cpp", wire::kSecondText);
      item(wire::kStackFrame, uint32_t{12}, address, uint32_t{0});
    }
  }

  const uint32_t protocol;

 private:
  [[nodiscard]] uint8_t number_of(ItemKind kind) const { return protocol == 82 ? kind.in_82 : kind.in_69; }
  int64_t system_distance(Nanos time) { return time - std::exchange(system_time_, time); }

  /// In protocol 82, the next two kinds are the item's forms with 32 and with 16 bits of time.
  void timed(ItemKind kind, std::string before, int64_t distance, std::string_view after) {
    constexpr int64_t kPast16Bits = int64_t{1} << 16U;
    constexpr int64_t kPast32Bits = kPast16Bits + (int64_t{1} << 32U);
    const int form = protocol != 82 || distance < 0 || distance >= kPast32Bits ? 0 : distance >= kPast16Bits ? 1 : 2;
    if (form == 0) before += packed_fields(protocol == 82 && distance >= 0 ? distance - kPast32Bits : distance);
    if (form == 1) before += packed_fields(static_cast<uint32_t>(distance - kPast16Bits));
    if (form == 2) before += packed_fields(static_cast<uint16_t>(distance));
    add(static_cast<uint8_t>(number_of(kind) + form), before.append(after));
  }

  std::string bytes_;
  std::string items_;
  Nanos thread_time_ = 0;
  Nanos serial_time_ = 0;
  Nanos system_time_ = 0;
  uint64_t next_address_ = 0x7000'0000;
};

/// A thread "main" with the zone "early", from 10 to 30 ns, and all their names.
inline HandmadeStream stream_with_a_zone(uint32_t protocol = 82, uint8_t flags = 0) {
  HandmadeStream stream(protocol, flags);
  stream.thread(HandmadeStream::kPid);
  stream.zone(1, 10, 30);
  stream.answer_thread(HandmadeStream::kPid, "main");
  stream.answer_location("early");
  stream.end_frame();
  return stream;
}

/// "main" has the zone "work" from 1 to 9 ms. It runs from 1 to 3 ms, sleeps until 5, runs from 6 to 7, is preempted by
/// another process, and runs from 8 to 9. The samples come after the switches, as they do from separate buffers.
inline HandmadeStream stream_with_a_schedule(uint32_t protocol) {
  constexpr uint32_t kMain = HandmadeStream::kPid;
  constexpr uint32_t kOther = 200;
  HandmadeStream stream(protocol);
  stream.thread(kMain);
  stream.zone(1, 1 * kMillisecond, 9 * kMillisecond);
  stream.answer_thread(kMain, "main");
  stream.answer_location("work");
  stream.context_switch(0, 0, HandmadeStream::kRunnable, kMain, 1 * kMillisecond);
  stream.context_switch(0, kMain, HandmadeStream::kSleeping, kOther, 3 * kMillisecond);
  stream.wakeup(kMain, 0, 5 * kMillisecond);
  stream.context_switch(1, 0, HandmadeStream::kRunnable, kMain, 6 * kMillisecond);
  stream.context_switch(0, kOther, HandmadeStream::kRunnable, 0, 6500 * kMicrosecond);
  stream.context_switch(1, kMain, HandmadeStream::kRunnable, kOther, 7 * kMillisecond);
  stream.context_switch(1, kOther, HandmadeStream::kSleeping, kMain, 8 * kMillisecond);
  stream.context_switch(1, kMain, HandmadeStream::kSleeping, 0, 9 * kMillisecond);
  stream.sample(kMain, 1500 * kMicrosecond, {0x1000, 0x2000});
  stream.sample(kMain, 1510 * kMicrosecond, {0x1000, 0x2000});
  stream.sample(kMain, 2999 * kMicrosecond, {0x3000, 0x2000}, wire::kWaitSample);
  stream.sample(kOther, 4 * kMillisecond, {0x2000});
  stream.sample(kMain, 6800 * kMicrosecond, {0x2000});
  stream.sample(kMain, 8500 * kMicrosecond, {0x2000});
  stream.answer_thread_on_core(kOther, kOther, "indexer", "updatedb");
  stream.answer_frames(0x1000, {"inlined", "update(int)"});
  stream.answer_frames(0x2000, {"main"});
  stream.answer_frames(0x3000, {"nap"});
  return stream;
}

}  // namespace kymo::test
