#include "server/encode/thread_encoder.hpp"

#include <algorithm>

namespace kymo::server {
namespace {

constexpr Symbol kScoped = KYMO_SCOPED_;
constexpr Symbol kEnd = make_symbol(EventKind::end);
constexpr Symbol kNoEvent = UINT32_MAX;
// Where zones are renamed, these are the ends of a block and of a lane that the fast path leaves alone.
constexpr uint32_t kEventsForName = 32;
constexpr size_t kBytesForName = 512;
constexpr size_t kMaxOpenNameBytes = size_t{64} << 20U;

static_assert(kScoped == kOfScope && KYMO_BEGIN_KIND_ == make_symbol(EventKind::begin) && KYMO_END_KIND_ == kEnd);

/// The symbol of the end that belongs to a begin. A scope's end names its site, and KYMO_END names nothing.
Symbol end_of(Symbol begin) {
  return (begin & kScoped) != 0 ? (begin & ~0xffU) | kScoped | kEnd : kEnd;
}

bool is_passed_on(EventKind kind) {
  using enum EventKind;
  return kind == acquire || kind == share || kind == release || kind == notify || kind == wait || kind == waited ||
         kind == allocate || kind == free || kind == state || kind == span || kind == flow || kind == task ||
         kind == extension;
}

bool belongs_to_zone(EventKind kind) {
  using enum EventKind;
  return kind == begin || kind == begin_named || kind == end || kind == zone_color || kind == zone_name ||
         is_detail(kind) || kind == allocate || kind == waited;
}

/// Removes the first of some raw events, and returns its kind.
EventKind take_raw_event(Bytes& events) {
  ByteReader in(events);
  const auto symbol = load<Symbol>(in.get_bytes(kEventBytes).data());
  if ((symbol & kHasNumber) != 0) in.get_bytes(sizeof(int64_t));
  if ((symbol & kHasText) != 0) in.get_bytes(load<uint32_t>(in.get_bytes(sizeof(uint32_t)).data()));
  events = in.rest();
  return kind_of(symbol);
}

/// Whether it is a detail of the innermost zone, or the record of a wait for room.
bool may_precede_name(EventKind kind) {
  return is_detail(kind) || kind == EventKind::zone_color || kind == EventKind::overhead;
}

void report(Problem problem, Nanos time, BlockWriter& writer, Symbol zone = 0) {
  writer.add(make_symbol(EventKind::problem, site_of(zone)), time, static_cast<int64_t>(problem));
}

}  // namespace

void visit_ticks(Bytes events, std::optional<Ticks>& previous, VisitTicks visit) {
  for (const uint8_t* next = events.data(); next != events.data() + events.size();) {
    const auto symbol = load<Symbol>(next);
    const auto ticks = load<Ticks>(next + sizeof symbol);
    next += kEventBytes + ((symbol & kHasNumber) != 0 ? sizeof(int64_t) : 0);
    if ((symbol & kHasText) != 0) next += sizeof(uint32_t) + load<uint32_t>(next);
    // A cut has the ticks of the pause, which may be long ago, and an integer attribute has none.
    if (kind_of(symbol) == EventKind::cut || kind_of(symbol) == EventKind::attribute_integer) continue;
    visit(previous.value_or(ticks), ticks);
    previous = ticks;
  }
}

/// The fast path. Nearly all events are the begins and matching ends of zones with fixed names. This stops at anything
/// else.
const uint8_t* ThreadEncoder::encode_plain_zones(const uint8_t* next, const uint8_t* end, const Tools& tools) {
  if (skipped_depth_ != 0 || is_in_task_) return next;
  BlockWriter& writer = tools.writer;
  const Nanos least_budget = tools.least_budget;
  const uint8_t* const first = next;
  size_t bytes = std::min<size_t>(static_cast<size_t>(end - next), writer.room() * kEventBytes);
  if (tools.names_due_after) bytes -= writer.is_nearly_full(kEventsForName) ? bytes : std::min(bytes, kBytesForName);
  const uint8_t* const last = next + bytes;
  const ClockSegment segment = segment_;
  OpenZone* const stack = stack_.data();
  const OpenZone* const full = stack + std::min<size_t>(stack_.capacity(), kMaxDepth);
  const uint32_t name_bytes = name_bytes_;
  OpenZone* top = stack + depth_;
  BlockWriter::Run run(writer);

  for (; next < last; next += kEventBytes) {
    const auto symbol = load<Symbol>(next);
    const auto ticks = load<Ticks>(next + sizeof symbol);
    if (!segment.contains(ticks)) break;
    const Nanos time = segment.time_of(ticks);
    if (time < run.time()) break;
    if (kind_of(symbol & ~kScoped) == EventKind::begin) {
      if (top == full) break;
      *top++ = {symbol, end_of(symbol), time, 0, name_bytes};
      run.add(symbol & ~kScoped, time);
    } else {
      if (top == stack || symbol != top[-1].plain_end || time - top[-1].begin >= least_budget) break;
      --top;
      run.add_end(time);
    }
  }
  depth_ = static_cast<uint32_t>(top - stack);
  program_events_ += static_cast<uint32_t>(static_cast<size_t>(next - first) / kEventBytes);
  return next;
}

/// Notes an acquire, a share, a release or a free for the summary.
void ThreadEncoder::summarize_address(Symbol symbol, Nanos time, int64_t address, const Tools& tools) {
  const EventKind kind = kind_of(symbol);
  if (kind == EventKind::acquire || kind == EventKind::share) return locks_.acquire(symbol, time, address);
  if (kind == EventKind::free || !locks_.release(address)) (*tools.on_lasting)({symbol, time, address});
}

/// Notes any event for the summary.
void ThreadEncoder::summarize(const Event& event, const Tools& tools) {
  if (tools.on_lasting == nullptr) return;
  SummaryRecord record{event.symbol, event.time, event.number, event.text};
  switch (kind_of(event.symbol)) {
    case EventKind::acquire:
    case EventKind::share:
    case EventKind::release:
    case EventKind::free: return summarize_address(event.symbol, event.time, event.number, tools);
    case EventKind::wait: return locks_.begin_wait(record);
    case EventKind::waited: return locks_.end_wait();
    case EventKind::allocate:
      // A zone that is named at run time has no `plain_end`, and its site does not have its name.
      if (depth_ != 0 && !is_in_task_ && stack_[depth_ - 1].plain_end != kNoEvent)
        record.zone = site_of(stack_[depth_ - 1].symbol);
      [[fallthrough]];
    case EventKind::state:
    case EventKind::span:
    case EventKind::digital:
    case EventKind::analog:
    case EventKind::extension: return (*tools.on_lasting)(record);
    default: return;
  }
}

/// The fast path for counters, for integer attributes, for locks that are taken and released, and for frees.
const uint8_t* ThreadEncoder::encode_numbers(const uint8_t* next, const uint8_t* end, const Tools& tools) {
  constexpr size_t kStride = kEventBytes + sizeof(int64_t);
  const bool summarizes = tools.on_lasting != nullptr;
  // A lock that the very next event releases leaves no trace, so an acquire is noted one event late.
  const uint8_t* acquire = nullptr;
  const auto note_acquire = [&] {
    const uint8_t* const event = std::exchange(acquire, nullptr);
    locks_.acquire(load<Symbol>(event), segment_.time_of(load<Ticks>(event + sizeof(Symbol))),
                   load<int64_t>(event + kEventBytes));
  };
  for (; next != end && tools.writer.room() != 0; next += kStride, ++program_events_) {
    const auto symbol = load<Symbol>(next);
    const auto ticks = load<Ticks>(next + sizeof symbol);
    if (kind_of(symbol) == EventKind::attribute_integer && depth_ != 0 && skipped_depth_ == 0 && !is_in_task_) {
      tools.writer.add(symbol, tools.writer.time(), load<int64_t>(next + kEventBytes));
      continue;
    }
    const bool is_counter = kind_of(symbol) == EventKind::counter_integer || kind_of(symbol) == EventKind::counter_real;
    if ((symbol & (kHasText | kScoped | kTentative)) != 0 || !segment_.contains(ticks)) break;
    if (!is_counter && (!has_address(symbol) || has_been_cut_)) break;
    const Nanos time = segment_.time_of(ticks);
    if (time < tools.writer.time()) break;
    const auto number = load<int64_t>(next + kEventBytes);
    tools.writer.add(symbol, time, number);
    if (is_counter || !summarizes) continue;
    if (acquire != nullptr && kind_of(symbol) == EventKind::release && number == load<int64_t>(acquire + kEventBytes)) {
      acquire = nullptr;
      locks_.note_released(number);
      continue;
    }
    if (acquire != nullptr) note_acquire();
    if (kind_of(symbol) == EventKind::acquire) {
      acquire = next;
    } else {
      summarize_address(symbol, time, number, tools);
    }
  }
  if (acquire != nullptr) note_acquire();
  return next;
}

/// A thread's times never go back. Where its ticks do, by more than cores can disagree, the counter was set back.
Nanos ThreadEncoder::time_of(Symbol symbol, Ticks ticks, const Tools& tools) {
  const Nanos previous = tools.writer.time();
  if (kind_of(symbol) == EventKind::attribute_integer) return previous;
  if (kind_of(symbol) == EventKind::cut) return std::max(tools.clock.time_of(ticks, previous), previous);
  if (!segment_.contains(ticks) || segment_.time_of(ticks) < previous - TickMap::kDisorder)
    segment_ = tools.clock.segment(ticks, previous);
  return std::max(segment_.time_of(ticks), previous);
}

size_t ThreadEncoder::encode(Bytes events, const Tools& tools) {
  const uint8_t* next = events.data();
  const uint8_t* const end = next + events.size();
  segment_ = {};  // the counter may have been reset since, and have come to the same ticks again
  awaits_name_ = false;
  for (;;) {
    for (const uint8_t* after_zones = nullptr; next != after_zones && unwinding_ == 0 && !is_holding();)
      next = encode_numbers(after_zones = encode_plain_zones(next, end, tools), end, tools);
    if (next == end || tools.writer.room() < 2) break;  // a repair adds two events

    Event event;
    event.symbol = load<Symbol>(next);
    event.time = time_of(event.symbol, load<Ticks>(next + sizeof(Symbol)), tools);

    const uint8_t* after = next + kEventBytes;
    if ((event.symbol & kHasNumber) != 0) {
      event.number = load<int64_t>(after);
      after += sizeof event.number;
    }
    if ((event.symbol & kHasText) != 0) {
      event.text = as_text({after + sizeof(uint32_t), load<uint32_t>(after)});
      after += sizeof(uint32_t) + event.text.size();
    }
    if (must_put_off(event, {after, end}, tools)) break;
    if (encode_or_hold(event, tools)) next = after;
  }
  return static_cast<size_t>(next - events.data());
}

bool ThreadEncoder::has_only_details(Bytes events) {
  while (!events.empty()) {
    if (!may_precede_name(take_raw_event(events))) return false;
  }
  return true;
}

Bytes ThreadEncoder::up_to_name(Bytes events) {
  for (Bytes rest = events; !rest.empty();) {
    const EventKind kind = take_raw_event(rest);
    if (kind == EventKind::zone_name) return events.first(events.size() - rest.size());
    if (!may_precede_name(kind)) break;
  }
  return {};
}

/// Whether a begin is to be left for the next block. `rest` has the events that are known to follow it.
bool ThreadEncoder::must_put_off(const Event& event, Bytes rest, const Tools& tools) {
  const EventKind kind = kind_of(event.symbol & ~kScoped);
  if (!tools.names_due_after || (kind != EventKind::begin && kind != EventKind::begin_named)) return false;
  if (tools.writer.is_nearly_full(kEventsForName)) return true;
  return awaits_name_ = event.time > *tools.names_due_after && has_only_details(rest);
}

void ThreadEncoder::rename(const Event& event, BlockWriter& writer) {
  OpenZone& zone = stack_[depth_ - 1];
  const size_t name_bytes = zone.names_before + event.text.size();
  if (event.text.empty() || name_bytes > kMaxOpenNameBytes || !names_.reserve(name_bytes)) return;
  std::copy(event.text.begin(), event.text.end(), names_.data() + zone.names_before);
  name_bytes_ = static_cast<uint32_t>(name_bytes);
  zone.symbol |= kHasText;
  zone.plain_end = kNoEvent;
  writer.add(event.symbol, event.time, 0, event.text);
}

void ThreadEncoder::release_until(Nanos time, BlockWriter& writer) {
  for (; is_holding() && held_[first_held_].time <= time && writer.room() != 0; ++program_events_)
    begin(held_[first_held_++], writer);
  if (!is_holding()) first_held_ = held_count_ = 0;
}

// These two return false when the event must be offered again.

bool ThreadEncoder::encode_or_hold(Event event, const Tools& tools) {
  const bool is_tentative = (event.symbol & kTentative) != 0;
  event.symbol &= ~kTentative;
  const bool begins = kind_of(event.symbol & ~kScoped) == EventKind::begin;
  if (is_tentative && begins && held_.reserve(held_count_ + 1)) {
    if (is_holding()) event.time = std::max(event.time, held_[held_count_ - 1].time);
    held_[held_count_++] = event;
    return true;
  }
  if (!is_holding()) return encode_one(event, tools);
  const Event& innermost = held_[held_count_ - 1];
  if (is_tentative && event.symbol == end_of(innermost.symbol) && event.time - innermost.time < tools.min_duration) {
    if (--held_count_ == first_held_) first_held_ = held_count_ = 0;
    return true;
  }
  release_until(kEndOfTime, tools.writer);
  return false;
}

bool ThreadEncoder::encode_one(const Event& event, const Tools& tools) {
  BlockWriter& writer = tools.writer;
  const EventKind kind = kind_of(event.symbol & ~kScoped);
  if (is_passed_on(kind) || (is_in_task_ && belongs_to_zone(kind))) {
    pass_on(event, tools);
    ++program_events_;
    return true;
  }
  switch (kind) {
    case EventKind::begin:
    case EventKind::begin_named:
      if (shed_leaked_zones(event, writer)) return false;
      begin(event, writer);
      break;
    case EventKind::end:
      if (!end(event, tools)) return false;
      break;
    case EventKind::cut: cut(event.time, writer); return true;
    case EventKind::overhead: {
      const Nanos began = tools.clock.time_of(static_cast<Ticks>(event.number), writer.time());
      writer.add(event.symbol, event.time, std::max<Nanos>(event.time - began, 0));
      return true;
    }
    case EventKind::problem: writer.add(event.symbol, event.time, event.number); return true;
    case EventKind::zone_name:
      if (depth_ != 0 && skipped_depth_ == 0) {
        rename(event, writer);
        break;
      }
      [[fallthrough]];
    case EventKind::zone_color:
    case EventKind::zone_amount:
    case EventKind::attribute_integer:
    case EventKind::attribute_real:
    case EventKind::attribute_boolean:
    case EventKind::attribute_text:
    case EventKind::zone_number:
    case EventKind::zone_text:
      if (depth_ != 0 && skipped_depth_ == 0) {
        if (kind == EventKind::zone_color) stack_[depth_ - 1].color = static_cast<uint32_t>(event.number);
        writer.add(event.symbol, event.time, event.number, event.text);
      } else if (depth_ == 0 && !expects_stray_ends_) {
        report(Problem::detail_without_zone, event.time, writer);
      }
      break;
    case EventKind::frame:
      if (tools.least_budget != kEndOfTime) tools.on_timing({event.symbol, {}, cut_time_, event.time});
      writer.add(event.symbol, event.time);
      break;
    case EventKind::digital:
    case EventKind::analog: summarize(event, tools); [[fallthrough]];
    case EventKind::counter_integer:
    case EventKind::counter_real:
    case EventKind::message:
    case EventKind::packet: writer.add(event.symbol, event.time, event.number, event.text); break;
    default: return true;
  }
  ++program_events_;
  return true;
}

/// Writes an event that spans threads, or belongs to a task, without checking it: only the client sees all threads.
/// Zones inside a task get kInTask and stay off this thread's stack, and the client nests them.
void ThreadEncoder::pass_on(Event event, const Tools& tools) {
  if (std::exchange(has_been_cut_, false)) tools.writer.add(make_symbol(EventKind::rejoin), event.time);
  const EventKind kind = plain_kind_of(event.symbol);
  const uint64_t first_field = ByteReader(as_bytes(event.text)).get_uint();
  summarize(event, tools);
  if (kind == EventKind::task && first_field <= static_cast<uint8_t>(Phase::step))
    is_in_task_ = first_field == static_cast<uint8_t>(Phase::begin);
  if (kind == EventKind::wait) {
    waits_since_ = event.time;
    is_idle_ = (first_field & KYMO_WAIT_IDLE) != 0;
  }
  if (kind == EventKind::waited) {
    event.number = event.time - std::min(std::exchange(waits_since_, kEndOfTime), event.time);
    if (is_idle_) event.symbol = make_symbol(EventKind::idled);
  }
  if (is_in_task_ && belongs_to_zone(plain_kind_of(event.symbol))) event.symbol |= kInTask;
  tools.writer.add(event.symbol, event.time, event.number, event.text);
}

bool ThreadEncoder::is_over_limit(const Event& begin) const {
  return depth_ == kMaxDepth || name_bytes_ + begin.text.size() > kMaxOpenNameBytes;
}

/// Scopes always end, so a stack that is full of them is a true recursion, whose outer levels matter most. A stack that
/// is full of KYMO_BEGINs has leaked them, and would stay full for good. Those are cut, so that recording goes on.
bool ThreadEncoder::shed_leaked_zones(const Event& begin, BlockWriter& writer) {
  if (!is_over_limit(begin) || skipped_depth_ != 0 || depth_ == 0) return false;
  const Symbol typical = stack_[depth_ / 2].symbol;
  if ((typical & kScoped) != 0) return false;
  report(Problem::leaked_zones, begin.time, writer, typical);
  cut(begin.time, writer);
  return true;
}

void ThreadEncoder::begin(const Event& event, BlockWriter& writer) {
  if (is_in_task_) return writer.add(event.symbol | kInTask, event.time);  // a begin that was held back
  const size_t name_bytes = name_bytes_ + event.text.size();
  if (skipped_depth_ != 0 || is_over_limit(event) || !stack_.reserve(depth_ + 16) || !names_.reserve(name_bytes)) {
    ++skipped_depth_;
    report(Problem::too_deep, event.time, writer, event.symbol);
    return;
  }
  stack_[depth_++] = {event.symbol, event.text.empty() ? end_of(event.symbol) : kNoEvent, event.time, 0, name_bytes_};
  std::copy(event.text.begin(), event.text.end(), names_.data() + name_bytes_);
  name_bytes_ = static_cast<uint32_t>(name_bytes);
  writer.add(event.symbol & ~kScoped, event.time, 0, event.text);
}

bool ThreadEncoder::fits(uint32_t level, Symbol end) const {
  return level <= adopted_depth_ || end_of(stack_[level - 1].symbol) == end;
}

bool ThreadEncoder::end(const Event& event, const Tools& tools) {
  if (skipped_depth_ != 0) {
    --skipped_depth_;
    return true;
  }
  if (adopted_held_ != 0 && depth_ == adopted_depth_) {
    --adopted_held_;
    return true;
  }
  if (unwinding_ == 0) {
    // A scope's end closes any zones that were left open inside it. KYMO_END never closes a scope.
    uint32_t match = depth_;
    while (event.symbol != kEnd && match != 0 && !fits(match, event.symbol)) --match;
    if (match == 0 || !fits(match, event.symbol)) {
      if (!expects_stray_ends_ || depth_ != 0) report(Problem::end_without_begin, event.time, tools.writer);
      return true;
    }
    unwinding_ = depth_ - match;
    if (unwinding_ == 0) {
      pop(event.time, tools);
      return true;
    }
  }
  --unwinding_;
  report(Problem::begin_without_end, event.time, tools.writer);
  pop(event.time, tools);
  return false;
}

void ThreadEncoder::pop(Nanos time, const Tools& tools) {
  const OpenZone& zone = stack_[--depth_];
  if (time - zone.begin >= tools.least_budget)
    tools.on_timing({zone.symbol & ~kScoped,
                     {names_.data() + zone.names_before, name_bytes_ - zone.names_before},
                     zone.begin,
                     time});
  name_bytes_ = zone.names_before;
  adopted_depth_ = std::min(adopted_depth_, depth_);
  tools.writer.add(kEnd, time);
}

bool ThreadEncoder::adopt(uint32_t depth, uint32_t held, bool is_in_task) {
  is_in_task_ = is_in_task;
  if (depth > kMaxDepth || !stack_.reserve(depth)) return false;
  std::fill_n(stack_.data(), depth, OpenZone{0, kNoEvent});
  depth_ = adopted_depth_ = depth;
  adopted_held_ = held;
  expects_stray_ends_ = true;
  return true;
}

void ThreadEncoder::cut(Nanos time, BlockWriter& writer) {
  if (depth_ != 0) writer.add(make_symbol(EventKind::cut), std::max(time, writer.time()));
  depth_ = name_bytes_ = unwinding_ = first_held_ = held_count_ = adopted_depth_ = adopted_held_ = 0;
  skipped_depth_ = 0;
  waits_since_ = kEndOfTime;
  locks_.clear();
  is_in_task_ = false;
  expects_stray_ends_ = has_been_cut_ = true;
  cut_time_ = time;
}

void ThreadEncoder::put_stack(ByteWriter& out) const {
  Nanos previous = 0;
  for (uint32_t level = 0; level < depth_; ++level) {
    const OpenZone& zone = stack_[level];
    const uint32_t name_end = level + 1 < depth_ ? stack_[level + 1].names_before : name_bytes_;
    const std::string_view name(names_.data() + zone.names_before, name_end - zone.names_before);
    StackRecord{zone.symbol & ~kScoped, zone.color, zone.begin, name}.write(out, previous);
    previous = zone.begin;
  }
}

void ThreadEncoder::reset() {
  constexpr size_t kUsualBytes = 4096;
  const Storage<OpenZone> stack =
      stack_.capacity() * sizeof(OpenZone) <= kUsualBytes ? std::exchange(stack_, {}) : Storage<OpenZone>();
  const ThreadLocks locks = std::exchange(locks_, {});
  release();
  stack_ = stack;
  locks_ = locks;
  locks_.reset();
}

void ThreadEncoder::release() {
  stack_.release();
  names_.release();
  held_.release();
  locks_.release_memory();
  *this = {};
}

}  // namespace kymo::server
