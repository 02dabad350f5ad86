#include "client/record/tracy/translator.hpp"

#include <fmt/core.h>
#include <lz4.h>

#include <csignal>

#include "client/record/tracy/gpu_items.hpp"
#include "client/record/tracy/lock_items.hpp"
#include "client/record/tracy/process_items.hpp"
#include "client/record/tracy/zone_items.hpp"

namespace kymo::record::tracy {
namespace {

/// The signal that the first words of a crash report stand for, or -1.
int signal_of_crash(std::string_view report) {
  constexpr std::pair<std::string_view, int> kStarts[] = {{"Invalid memory", SIGSEGV}, {"Abort", SIGABRT},
                                                          {"Bus error", SIGBUS},       {"Floating-point", SIGFPE},
                                                          {"Illegal", SIGILL},         {"Broken pipe", SIGPIPE}};
  for (const auto& [start, signal] : kStarts) {
    if (report.starts_with(start)) return signal;
  }
  return -1;
}

}  // namespace

struct Translator::Parts {
  Parts(const Protocol& protocol, Welcome welcome, Clock clock, const Options& options, const Threads::Send& send)
      : context(protocol, std::move(welcome), clock, options.queue_bytes, send),
        system(context, options.system, send) {}

  void take(const Layout& layout, Fields in, std::string_view data);
  void take_script_stack(Fields in);
  void report();

  Context context;
  ZoneItems zones{context};
  LockItems locks{context};
  GpuItems gpu{context};
  ProcessItems process{context};
  SystemItems system;
  std::string other_text;
  bool has_terminated = false;
  Nanos progress = kStartOfTime;
};

/// The frames of a script come with their names, and lie on top of the native ones that have come before them.
void Translator::Parts::take_script_stack(Fields in) {
  std::string stack;
  for (size_t count = in.get<uint8_t>(); count != 0 && !in.rest().empty(); --count) {
    Names::Frame frame{.line = in.get<uint32_t>()};
    frame.name = as_text(in.get_bytes(in.get<uint16_t>()));
    frame.file = as_text(in.get_bytes(in.get<uint16_t>()));
    stack += as_text(bytes_of(context.names.address_of(frame)));
  }
  context.stack_payload = stack + context.stack_payload.substr(0, kMaxSampleDepth * sizeof(uint64_t));
}

void Translator::Parts::take(const Layout& layout, Fields in, std::string_view data) {
  using enum Item;
  switch (layout.item) {
    case zone_begin: return zones.begin(layout, in);
    case zone_end: return zones.end(layout, in);
    case zone_text:
    case zone_name:
    case zone_color:
    case zone_value: return zones.describe(layout.item, in);
    case message: return zones.take_message(layout, in);
    case fiber_enter: return zones.enter_fiber(in);
    case fiber_leave: return zones.leave_fiber(in);
    case crash_report: return zones.take_crash(in);
    case stack_of_thread: return zones.keep_stack();

    case lock_announce:
    case lock_terminate:
    case lock_name:
    case lock_wait:
    case lock_obtain:
    case lock_release: return locks.take(layout, in);

    case gpu_begin:
      if (layout.has(Layout::kStack)) context.omissions.leave_out("call stacks of GPU zones");
      [[fallthrough]];
    case gpu_context:
    case gpu_context_name:
    case gpu_calibration:
    case gpu_sync:
    case gpu_end:
    case gpu_time: return gpu.take(layout, in);

    case sample:
    case wait_sample:
    case context_switch:
    case wakeup:
    case cpu_load:
    case cpu_topology: return system.take(layout, in);

    case string:
    case thread_name:
    case external_thread_name:
    case external_name:
    case thread_owner:
    case source_location:
    case frame_count:
    case stack_frame: return context.names.take_answer(layout.item, in, data, context.text, other_text);

    case thread_context:
      context.thread_id = in.get<uint32_t>();
      context.thread = nullptr;
      context.thread_ticks = {};
      return context.completeness.begin_turn(context.thread_id);
    case terminate: has_terminated = true; return;
    case text: context.text = data; return;
    case second_text: other_text = data; return;
    case location_payload: context.location_payload = data; return;
    case stack_payload: context.stack_payload = data.substr(0, kMaxSampleDepth * sizeof(uint64_t)); return;
    case script_stack_payload: return take_script_stack(Fields(as_bytes(data)));
    case stack_of_serial: context.serial_stack = std::exchange(context.stack_payload, {}); return;

    case lock_mark: return context.omissions.leave_out("lock marks");
    case vsync: return context.omissions.leave_out("vertical syncs");
    case power: return context.omissions.leave_out("power readings");
    case hardware_sample: return context.omissions.leave_out("samples of hardware counters");
    case gpu_annotation: return context.omissions.leave_out("annotations of GPU zones");
    case invalid:
    case ignored: return;
    default: return process.take(layout, in, data);
  }
}

void Translator::Parts::report() {
  for (const auto& [what, count] : context.omissions.warnings)
    system.note(count == 1 ? std::string(what) : fmt::format("{} ({} times)", what, count), true);
  std::string list;
  for (const auto& [what, count] : context.omissions.left_out)
    list += fmt::format("{}{} ({})", list.empty() ? "" : ", ", what, count);
  if (!list.empty()) system.note("left out of what Tracy's client sent: " + list, false);
}

Translator::Translator(uint32_t protocol, Options options, Threads::Send send)
    : protocol_(protocol), options_(std::move(options)), send_(std::move(send)), frame_(kMostFrameBytes) {}

Translator::~Translator() = default;

void Translator::begin(Welcome welcome) {
  constexpr uint64_t kLatestUnixSecond = uint64_t{1} << 32U;
  const Clock clock =
      options_.find_clock ? options_.find_clock(welcome) : Clock{welcome.start_ticks, kSecond, welcome.tick};
  if (!options_.host.empty()) welcome.host = options_.host;
  if (options_.pid != 0) welcome.pid = options_.pid;
  welcome.pid = std::max(welcome.pid, 1U);
  Buffer chunks;
  put_chunk(chunks, ChunkKind::process, [&](Buffer& body) {
    const auto unix_start = static_cast<Nanos>(std::min(welcome.unix_seconds, kLatestUnixSecond)) * kSecond;
    ProcessRecord{welcome.pid, clock.time_of(welcome.start_ticks), unix_start, welcome.program, welcome.host}.write(
        body);
  });
  // A stream that starts after its first chunk may free blocks and release locks that it has not seen taken.
  if (welcome.is_on_demand || welcome.forgives_frees) {
    put_chunk(chunks, ChunkKind::place, [](Buffer& body) {
      for (const uint64_t number : {1U, 0U}) body.put_uint(number);
    });
  }
  send_(chunks.written());
  parts_ = std::make_unique<Parts>(protocol_, std::move(welcome), clock, options_, send_);
}

Status Translator::take_frame(Bytes packed) {
  constexpr size_t kHistoryBytes = size_t{64} << 10U;
  const int size = LZ4_decompress_safe_usingDict(as_text(packed).data(), reinterpret_cast<char*>(frame_.data()),
                                                 static_cast<int>(packed.size()), static_cast<int>(frame_.size()),
                                                 as_text(history_).data(), static_cast<int>(history_.size()));
  if (size < 0) return Error{"it sent a frame that cannot be decompressed"};
  const Bytes frame = Bytes(frame_).first(static_cast<size_t>(size));
  const Bytes newest = frame.last(std::min(frame.size(), kHistoryBytes));
  history_.insert(history_.end(), newest.begin(), newest.end());
  if (history_.size() > 2 * kHistoryBytes) history_.erase(history_.begin(), history_.end() - kHistoryBytes);

  for (Fields items(frame); !items.rest().empty();) {
    const auto kind = items.get<uint8_t>();
    const Layout& layout = protocol_.layouts[kind];
    if (layout.item == Item::invalid) return Error{fmt::format("it sent an item of the unknown kind {}", kind)};
    if (items.rest().size() < size_t{layout.size} + layout.length_bytes)
      return Error{"it sent an item that is cut short"};
    const Fields fields(items.get_bytes(layout.size));
    const uint64_t length = layout.length_bytes != 0 ? items.get_uint(layout.length_bytes) + layout.offset : 0;
    if (length > items.rest().size()) return Error{"it sent an item that is cut short"};
    parts_->take(layout, fields, as_text(items.get_bytes(length)));
  }
  // A fuller frame may have been sent because a large item had no room in it.
  Context& context = parts_->context;
  if (frame.size() < kMostFrameBytes / 2) context.completeness.note_empty_queues();
  context.names.settle(false);
  if (context.storage.bytes() > options_.queue_bytes / 2) release(false);
  if (context.storage.is_overfull()) {
    context.omissions.warn(
        "too many events were waiting for earlier ones, so they were taken in the order that they had");
    context.completeness.note_empty_queues();
    give_up_on_names();
    release(true);
    if (context.storage.is_overfull()) return Error{"it sent too many events with times in the future"};
  }
  return context.storage.status();
}

Status Translator::take(Bytes bytes) {
  input_.insert(input_.end(), bytes.begin(), bytes.end());
  Bytes rest = input_;
  if (!has_begun()) {
    std::optional<Welcome> welcome = Welcome::take(protocol_, rest);
    if (!welcome) return {};
    if (!(welcome->tick > 0 && welcome->tick <= kSecond)) return Error{"its clock has an impossible rate"};
    begin(std::move(*welcome));
  }
  while (rest.size() >= sizeof(uint32_t)) {
    const auto size = load<uint32_t>(rest.data());
    if (size > LZ4_COMPRESSBOUND(kMostFrameBytes)) return Error{"it sent a frame of over 256 KiB"};
    if (rest.size() < sizeof size + size) break;
    if (Status status = take_frame(rest.subspan(sizeof size, size)); !status.ok()) return status;
    rest = rest.subspan(sizeof size + size);
  }
  input_.erase(input_.begin(), input_.end() - static_cast<ptrdiff_t>(rest.size()));
  return {};
}

void Translator::release(bool is_quiet) {
  // A thread may be held up between reading the clock and queueing its event, or before it names its zone.
  constexpr Nanos kPatience = 50 * kMillisecond;
  if (!has_begun() || !parts_->context.threads.may_release()) return;
  Context& context = parts_->context;
  const Nanos until =
      std::min(complete(), context.names.settled_until()) - (is_quiet && has_all_names() ? 0 : kPatience);
  for (Nanos reached = kStartOfTime; reached < until;) {
    reached = context.threads.release(until);
    if (reached <= std::max(parts_->progress, context.start)) continue;
    parts_->progress = reached;
    Buffer chunk;
    put_chunk(chunk, ChunkKind::progress, [&](Buffer& body) { body.put_int(reached); });
    send_(chunk.written());
  }
  parts_->system.release(until);
}

void Translator::give_up_on_names() {
  if (has_begun()) parts_->context.names.settle(true);
}

void Translator::end(Ending ending, const std::string& error) {
  if (!has_begun()) return;
  Context& context = parts_->context;
  give_up_on_names();
  context.completeness.note_empty_queues();
  release(true);
  while (context.threads.release(kEndOfTime) != kEndOfTime) {
  }
  parts_->system.release(kEndOfTime);
  parts_->gpu.finish();
  parts_->process.finish();
  parts_->report();
  if (!error.empty()) parts_->system.note("the recording of " + context.welcome.program + " broke off: " + error, true);
  EndRecord record{std::max({latest(), context.threads.end(), parts_->system.end()}), ending};
  if (const std::optional<ZoneItems::Crash>& crash = parts_->zones.crash()) {
    std::string words(context.names.string_at(crash->text));
    record = {record.time, Ending::killed, signal_of_crash(words)};
    std::ranges::replace(words, '\n', ' ');
    words.erase(words.find_last_not_of(' ') + 1);
    const std::string name = context.names.thread(crash->thread).name.value_or("");
    parts_->system.note(
        fmt::format("thread '{}' crashed: {}", name.empty() ? std::to_string(crash->thread) : name, words), true);
  }
  Buffer chunk;
  put_chunk(chunk, ChunkKind::end, [&](Buffer& body) { record.write(body); });
  send_(chunk.written());
}

void Translator::set_parameter(std::string_view name, int64_t value) {
  if (has_begun()) parts_->process.set_parameter(name, value);
}

std::vector<uint8_t> Translator::take_queries() {
  Buffer queries = has_begun() ? std::exchange(parts_->context.names.queries, {}) : Buffer();
  return {queries.written().begin(), queries.written().end()};
}

bool Translator::has_terminated() const {
  return has_begun() && parts_->has_terminated;
}

bool Translator::has_all_names() const {
  return !has_begun() || parts_->context.names.is_settled();
}

uint64_t Translator::names_received() const {
  return has_begun() ? parts_->context.names.settled() : 0;
}

Nanos Translator::latest() const {
  return has_begun() ? parts_->context.completeness.latest() : 0;
}

Nanos Translator::complete() const {
  return has_begun() ? parts_->context.completeness.complete() : 0;
}

}  // namespace kymo::record::tracy
