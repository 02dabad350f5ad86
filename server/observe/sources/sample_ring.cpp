#include "server/observe/sources/sample_ring.hpp"

#include <sys/uio.h>
#include <unistd.h>

#include <algorithm>

namespace kymo::sources {
namespace {

/// Records start at multiples of this, so that a fixed part always fits before the ring's end.
constexpr size_t kAlignment = 64;
static_assert(sizeof(SampleRing::Entry) <= kAlignment);
constexpr size_t kPageBytes = 4096;

/// The value that marks a record as finished. It differs in each round of the ring, so what an earlier round has left
/// is never taken for a finished record.
uint64_t seal_at(uint64_t position) {
  return position ^ 0x6b796d6f'72696e67;
}

/// The kernel copies a stack whose end is not known, such as a fiber's, page by page as far as it is mapped.
size_t copy_unknown_stack(uintptr_t pointer, MutableBytes room) {
  std::array<iovec, SampleRing::kMostStackBytes / kPageBytes + 1> pages{};
  size_t count = 0;
  for (uintptr_t at = pointer; at - pointer < room.size(); at += pages[count++].iov_len)
    pages[count] = {reinterpret_cast<void*>(at), std::min(kPageBytes - at % kPageBytes, room.size() - (at - pointer))};
  const iovec to{room.data(), room.size()};
  return static_cast<size_t>(std::max<ssize_t>(process_vm_readv(getpid(), &to, 1, pages.data(), count, 0), 0));
}

std::optional<Record> parse(const SampleRing::Entry& entry, Bytes rest) {
  if (entry.words * sizeof(uint64_t) + entry.bytes > rest.size()) return std::nullopt;
  const std::span words(reinterpret_cast<const uint64_t*>(rest.data()), entry.words);
  const Bytes bytes = rest.subspan(words.size_bytes(), entry.bytes);
  Record record{{.kind = entry.kind, .time = entry.time, .thread = entry.thread, .number = entry.number}};
  if (entry.kind == Observed::sample || entry.kind == Observed::routine || entry.kind == Observed::routine_end ||
      entry.kind == Observed::crash) {
    record.is_in_kernel = entry.is_in_kernel != 0;
    record.registers = words;
    record.stack = bytes;
    return record;
  }
  record.observation.text = as_text(bytes);
  if (entry.kind == Observed::command || entry.kind == Observed::jit) return record;
  if (entry.kind == Observed::named) {
    record.observation.code = Observation::kExec;
    return record;
  }
  if (entry.kind != Observed::mapping || words.size() != 3) return std::nullopt;
  record.start = words[0];
  record.end = words[1];
  record.offset = words[2];
  return record;
}

}  // namespace

void SampleRing::publish(uint64_t position, Entry entry) const {
  auto* slot = reinterpret_cast<Entry*>(&data()[position % data().size()]);
  *slot = entry;
  __atomic_store_n(&slot->seal, seal_at(position), __ATOMIC_RELEASE);
}

bool SampleRing::write(Entry entry, std::span<const uint64_t> words, Callback<MutableBytes&> fill) const {
  const size_t capacity = data().size();
  entry.words = static_cast<uint16_t>(words.size());
  entry.size = static_cast<uint32_t>((sizeof entry + words.size_bytes() + entry.bytes + kAlignment - 1) / kAlignment *
                                     kAlignment);
  uint64_t position = header().head;
  size_t skipped = 0;
  do {
    const size_t to_end = capacity - position % capacity;
    skipped = to_end < entry.size ? to_end : 0;
    if (position + skipped + entry.size > header().tail + capacity) return false;
  } while (!header().head.compare_exchange_weak(position, position + skipped + entry.size));
  if (skipped != 0) publish(position, {.size = static_cast<uint32_t>(skipped)});
  position += skipped;

  const MutableBytes body = data().subspan(position % capacity + sizeof entry);
  std::copy(words.begin(), words.end(), reinterpret_cast<uint64_t*>(body.data()));
  MutableBytes room = body.subspan(words.size_bytes(), entry.bytes);
  fill(room);
  entry.bytes = static_cast<uint16_t>(room.size());
  publish(position, entry);
  return true;
}

bool SampleRing::write_sample(Entry entry, const ucontext_t& context, uintptr_t stack_top, size_t stack_bytes) const {
#if defined(__x86_64__)
  constexpr int kOrder[] = {REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_RIP,
                            REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
  SampleRegisters registers{};
  for (size_t index = 0; index < registers.size(); ++index) registers[index] = context.uc_mcontext.gregs[kOrder[index]];
  const auto pointer = static_cast<uintptr_t>(context.uc_mcontext.gregs[REG_RSP]);
#else
  SampleRegisters registers{};
  std::copy_n(context.uc_mcontext.regs, 31, registers.begin());
  const uintptr_t pointer = registers[31] = context.uc_mcontext.sp;
  registers[32] = context.uc_mcontext.pc;
#endif

  const bool is_known_stack = stack_top - pointer <= stack_bytes;
  if (entry.kind != Observed::crash) entry.kind = Observed::sample;
  entry.time = now();
  // As the ring fills up, stacks are cut short before samples are dropped.
  entry.bytes = static_cast<uint16_t>(
      std::min({kMostStackBytes, free_bytes() / 4, is_known_stack ? stack_top - pointer : SIZE_MAX}));
  return write(entry, registers, [&](MutableBytes& room) {
    if (is_known_stack) std::memcpy(room.data(), reinterpret_cast<const void*>(pointer), room.size());
    if (is_known_stack) return;
    size_t size = copy_unknown_stack(pointer, room);
    // After an overflow, the pointer is beyond the stack's end.
    for (size_t gap = kPageBytes - pointer % kPageBytes;
         size == 0 && entry.kind == Observed::crash && gap < room.size(); gap += kPageBytes) {
      std::fill_n(room.begin(), gap, 0);
      if (const size_t rest = copy_unknown_stack(pointer + gap, room.subspan(gap)); rest != 0) size = gap + rest;
    }
    room = room.first(size);
  });
}

void SampleRing::drain(Storage<uint8_t>& copy, Callback<const Record&> visit) const {
  uint64_t position = header().tail / kAlignment * kAlignment;
  // One round at most, however fast the writers are.
  for (size_t done = 0; done < data().size();) {
    const Bytes rest = data().subspan(position % data().size());
    if (__atomic_load_n(reinterpret_cast<const uint64_t*>(rest.data()), __ATOMIC_ACQUIRE) != seal_at(position)) return;
    const auto entry = load<Entry>(rest.data());
    if (entry.size == 0 || entry.size % kAlignment != 0 || entry.size > rest.size() || !copy.reserve(entry.size))
      return;
    const Bytes body = rest.subspan(sizeof entry, entry.size - sizeof entry);
    std::copy(body.begin(), body.end(), copy.data());
    done += entry.size;
    header().tail = position += entry.size;
    if (const std::optional<Record> record = parse(entry, copy.all().first(body.size()))) visit(*record);
  }
}

}  // namespace kymo::sources
