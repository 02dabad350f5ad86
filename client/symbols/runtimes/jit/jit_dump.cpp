#include "client/symbols/runtimes/jit/jit_dump.hpp"

#include <algorithm>

namespace kymo::symbols {
namespace {

constexpr uint32_t kDumpMagic = 0x4a695444;
constexpr size_t kDumpHeaderBytes = 40;
constexpr size_t kRecordHeadBytes = 16;
constexpr uint32_t kCodeLoad = 0;
constexpr uint32_t kCodeMove = 1;

}  // namespace

bool JitDump::take_record(Bytes record, Nanos time, Observe observe) {
  constexpr size_t kLoadBytes = 56;
  constexpr size_t kMoveBytes = 64;
  constexpr size_t kMostNames = size_t{1} << 20U;
  const auto kind = load<uint32_t>(record.data());
  if (kind != kCodeLoad && kind != kCodeMove) return true;
  if (record.size() < (kind == kCodeLoad ? kLoadBytes : kMoveBytes)) return false;
  // A load has the code's address, size and index from here on. So has a move, after the old address.
  const uint8_t* fields = &record[kind == kCodeLoad ? 32 : 40];
  const auto start = load<uint64_t>(fields);
  const uint64_t range[] = {start, start + load<uint64_t>(fields + 8)};
  if (names_.size() == kMostNames) names_.clear();
  std::string& name = names_[load<uint64_t>(fields + 16)];
  if (kind == kCodeLoad) {
    const std::string_view rest = as_text(record.subspan(kLoadBytes));
    name = rest.substr(0, rest.find('\0'));
  }
  const auto stamp = load<Nanos>(&record[8]);
  // The file has CLOCK_MONOTONIC, which is not the clock of the capture.
  const Nanos monotonic = read_clock(CLOCK_MONOTONIC);
  const bool is_dated = has_system_clock_ && stamp > 0 && stamp <= monotonic;
  if (range[1] > start && !name.empty())
    observe({Observed::jit, is_dated ? now() - (monotonic - stamp) : time, pid_, 0, kNoCore,
             is_dated ? Observation::kDated : 0, 0, name, range});
  return true;
}

void JitDump::catch_up(uint64_t size, Read read, Nanos time, Observe observe) {
  // The machine code follows the name, and is not needed.
  std::array<uint8_t, 2048> room{};
  while (!is_damaged_ && offset_ < size) {
    MutableBytes bytes = room;
    read(offset_, bytes);
    const bool is_header = offset_ == 0;
    const size_t least = is_header ? kDumpHeaderBytes : kRecordHeadBytes;
    if (bytes.size() < least) return;
    const auto length = load<uint32_t>(&bytes[is_header ? 8 : 4]);
    is_damaged_ = length < least || (is_header && load<uint32_t>(bytes.data()) != kDumpMagic);
    if (!is_damaged_ && length > size - offset_) return;
    // The first flag says that times are those of the processor's counter.
    if (is_header) has_system_clock_ = (bytes[32] & 1U) == 0;
    is_damaged_ =
        is_damaged_ || (!is_header && !take_record(bytes.first(std::min<size_t>(length, bytes.size())), time, observe));
    if (is_damaged_) {
      observe_note(observe, Observation::kWarning,
                   "the jitdump file of process %u is damaged at byte %llu; code that it names later has no name", pid_,
                   static_cast<unsigned long long>(offset_));
    }
    offset_ += length;
  }
}

}  // namespace kymo::symbols
