#include "server/platform/linux/unwinding/unwinder.hpp"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

#include "server/platform/linux/unwinding/code_table.hpp"

namespace kymo::unwinding {
namespace {

constexpr uintptr_t kWord = sizeof(uintptr_t);
constexpr unsigned kPageBits = 12;

/// Some of the pages that this thread has found readable. The bounds of its stack would not do: asking for them
/// allocates, and fibers and signal handlers run elsewhere.
constinit thread_local std::array<uintptr_t, 32> readable_pages{};

void note_readable(uintptr_t address) {
  readable_pages[(address >> kPageBits) % readable_pages.size()] = address >> kPageBits;
}

/// Tests whether an address is readable, without a fault: rt_sigprocmask reads the new mask before it rejects an
/// invalid `how`. No sandbox forbids this.
[[gnu::noinline]] bool probe(uintptr_t address) {
  constexpr int kInvalidHow = -1;
  constexpr size_t kMaskBytes = 8;
  const int error = errno;
  const bool is_readable =
      syscall(SYS_rt_sigprocmask, kInvalidHow, address, nullptr, kMaskBytes) != 0 && errno == EINVAL;
  errno = error;
  if (is_readable) note_readable(address);
  return is_readable;
}

[[gnu::always_inline]] inline bool read_word(uintptr_t address, uintptr_t& word) {
  const uintptr_t page = address >> kPageBits;
  if (page == 0 || address % kWord != 0 || (readable_pages[page % readable_pages.size()] != page && !probe(address)))
    return false;
  word = *reinterpret_cast<const uintptr_t*>(address);
  return true;
}

enum class Outcome { goes_on, whole, lost };

Outcome leave_handler(Registers& registers) {
  const uintptr_t context = registers.stack;
  if (!kSignalLayout || !read_word(context + kSignalLayout->next_instruction, registers.resume) ||
      !read_word(context + kSignalLayout->stack, registers.stack) ||
      !read_word(context + kSignalLayout->frame, registers.frame))
    return Outcome::lost;
  ++registers.resume;  // it has made no call, so its address is this instruction and not the one before
  return Outcome::goes_on;
}

/// Unwinds one frame: changes `registers` to those of the caller.
[[gnu::always_inline]] inline Outcome leave(Registers& registers, CodeEntry entry) {
  const auto cfa_base = static_cast<CfaBase>(entry.cfa_base);
  uintptr_t cfa = (cfa_base == CfaBase::stack ? registers.stack : registers.frame) + entry.offset * kWord;
  if (cfa_base != CfaBase::stack && cfa_base != CfaBase::frame) [[unlikely]] {
    if (cfa_base == CfaBase::outermost) return Outcome::whole;
    if (cfa_base == CfaBase::signal) return leave_handler(registers);
    if (cfa_base != CfaBase::realigned || !read_word(cfa, cfa) || !read_word(registers.frame, registers.frame))
      return Outcome::lost;
  }
  if (cfa <= registers.stack || !read_word(cfa - entry.return_below_cfa * kWord, registers.resume) ||
      (entry.frame_below_cfa != 0 && !read_word(cfa - entry.frame_below_cfa * kWord, registers.frame)))
    return Outcome::lost;
  registers.stack = cfa;
  registers.resume &= kAddressMask;
  return registers.resume != 0 ? Outcome::goes_on : Outcome::whole;
}

/// Walks the stack, and returns whether it reached the outermost frame. `entry_at` is given an address in each call,
/// from the innermost out, and can stop the walk by returning an empty CodeEntry.
template <typename EntryAt>
[[gnu::always_inline]] inline bool walk(Registers registers, EntryAt entry_at, bool has_made_call = true) {
  if (has_made_call) note_readable(registers.stack - kWord);
  Outcome outcome = Outcome::goes_on;
  while (outcome == Outcome::goes_on) outcome = leave(registers, entry_at(registers.resume - 1));
  return outcome == Outcome::whole;
}

/// Clears the cache of readable pages, after a walk that may have run off a fiber's stack, into pages that the program
/// will unmap.
void forget_pages() {
  readable_pages = {};
}

}  // namespace

Path::Path(const Api& api, const Registers& caller, bool has_made_call) {
  constexpr size_t kMostSiteBytes = 3;
  uint8_t* first = bytes_.data() + bytes_.size();
  const auto is_full = [&] { return first <= bytes_.data() + kMostSiteBytes; };
  const bool is_whole = walk(
      caller,
      [&](uintptr_t address) {
        const CodeEntry entry = is_full() ? CodeEntry{} : frame_at(api, address);
        const auto site = static_cast<uint32_t>(entry.site);
        if (site == 0) return entry;
        // A varint, from its end.
        if (site >= 1U << 14U) {
          *--first = static_cast<uint8_t>(site >> 14U);
          *--first = static_cast<uint8_t>(site >> 7U | 0x80U);
        } else if (site >= 1U << 7U) {
          *--first = static_cast<uint8_t>(site >> 7U);
        }
        *--first = static_cast<uint8_t>(site >= 1U << 7U ? site | 0x80U : site);
        return entry;
      },
      has_made_call);
  if (!is_whole && !is_full()) forget_pages();
  if (!is_whole) *--first = 0;
  first_ = static_cast<size_t>(first - bytes_.data());
}

uintptr_t first_caller_outside(AddressRange code, const Registers& caller) {
  constexpr int kMostFrames = 8;
  uintptr_t found = 0;
  int frames = 0;
  walk(caller, [&](uintptr_t address) {
    if (!code.contains(address)) found = address + 1;
    return found == 0 && ++frames < kMostFrames ? rule_for(address) : CodeEntry{};
  });
  return found;
}

bool is_outside_handlers(const Registers& caller) {
  const bool is_whole = walk(caller, [](uintptr_t address) {
    const CodeEntry entry = rule_for(address);
    return static_cast<CfaBase>(entry.cfa_base) != CfaBase::signal ? entry : CodeEntry{};
  });
  if (!is_whole) forget_pages();
  return is_whole;
}

}  // namespace kymo::unwinding
