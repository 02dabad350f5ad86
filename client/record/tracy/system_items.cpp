#include "client/record/tracy/system_items.hpp"

#include <fmt/core.h>

namespace kymo::record::tracy {
namespace {

/// What a thread's state at a switch means. The numbers below 100 are Windows's, and the others stand for Linux's.
Observed kind_of_switch(uint8_t state) {
  constexpr uint8_t kReady[] = {1, 2, 3, 7, 103};
  constexpr uint8_t kDead[] = {4, 108, 109};
  if (std::ranges::count(kReady, state) != 0) return Observed::preempted;
  return std::ranges::count(kDead, state) != 0 ? Observed::died : Observed::blocked;
}

}  // namespace

void SystemItems::take(const Layout& layout, Fields in) {
  constexpr size_t kMostStackBytes = kMaxSampleDepth * sizeof(uint64_t);
  const Item item = layout.item;
  if (item == Item::cpu_topology) {
    in.get_bytes(3 * sizeof(uint32_t));
    cores_ = std::max(cores_, std::min(in.get<uint32_t>(), kMaxCores - 1) + 1);
    return;
  }
  const bool is_sample = item == Item::sample || item == Item::wait_sample;
  const bool has_thread_first = is_sample && context_.protocol.has_thread_before_sample_time();
  uint32_t thread = has_thread_first ? in.get<uint32_t>() : 0;
  const int64_t ticks = item == Item::cpu_load ? in.get<int64_t>() : ticks_.advance(layout, in);
  const Nanos time = item == Item::cpu_load ? context_.noted(ticks) : context_.clock.time_of(ticks);
  const std::string stack = is_sample ? std::exchange(context_.stack_payload, {}) : "";
  if (!choice_.is_wanted || (item == Item::cpu_load && time < context_.start)) return;
  // The client sends 0 where the kernel cannot convert its times to the processor's counter, as in some virtual
  // machines.
  if (ticks == 0)
    return context_.omissions.warn(
        "a sample or switch without a time was left out; on this machine, Tracy's client needs TRACY_TIMER_FALLBACK "
        "and TRACY_DISALLOW_HW_TIMER");
  if (time < context_.start) return context_.omissions.leave_out("samples and switches from before the recording");

  std::string fields(as_text(in.rest()));
  if (is_sample) {
    if (item == Item::wait_sample && !choice_.is_wall)
      return context_.omissions.leave_out("stacks of waits, which need --wall");
    if (!has_thread_first) thread = in.get<uint32_t>();
    context_.names.ask_for_thread_on_core(thread);
    fields.assign(as_text(bytes_of(thread))).append(context_.named(std::string_view(stack).substr(0, kMostStackBytes)));
    has_samples_ |= item == Item::sample;
  } else if (item == Item::context_switch) {
    for (const uint32_t each : {in.get<uint32_t>(), in.get<uint32_t>()}) {
      if (each != 0) context_.names.ask_for_thread_on_core(each);
    }
    has_switches_ = true;
  }
  arrived_.push(context_.storage, {context_.completeness.latest(), time, static_cast<Symbol>(item)}, fields);
}

void SystemItems::observe(const Observation& observation) {
  writer_.add(observation);
  if (writer_.size() >= ObservationWriter::kEnoughBytes) send();
}

void SystemItems::note(const std::string& text, bool is_warning) {
  observe({.kind = Observed::note, .code = is_warning ? Observation::kWarning : 0, .text = text});
  send();
}

void SystemItems::send() {
  if (writer_.size() == 0) return;
  std::vector<uint8_t> chunk(writer_.chunk_bound());
  ByteWriter out(chunk);
  writer_.finish(++sequence_, std::max(written_until_, context_.start), out);
  send_(out.written());
}

void SystemItems::set_up(uint32_t flags, Nanos time) {
  if (std::exchange(setup_flags_, flags) == flags) return;
  observe({.kind = Observed::setup,
           .time = time,
           .core = cores_,
           .code = flags,
           .number = context_.welcome.sampling_period});
}

uint32_t SystemItems::pid_of(uint32_t thread, Nanos time) {
  const Names::Thread& known = context_.names.thread(thread);
  const bool is_own = known.is_own || known.pid == context_.welcome.pid;
  if (thread == 0 || (!is_own && (!choice_.has_other_processes || !known.was_seen_on_core))) return 0;
  const uint32_t pid = is_own ? context_.welcome.pid : known.pid != 0 ? known.pid : thread;
  if (switched_in_.try_emplace(thread, kStartOfTime).second) {
    const std::string name = (thread == pid && !is_own ? known.process : known.name).value_or("");
    observe({Observed::named, time, pid, thread, kNoCore, is_own ? 0 : Observation::kForeign, 0, name});
  }
  return pid;
}

void SystemItems::write_switch(Nanos time, Fields in) {
  const auto leaving = in.get<uint32_t>();
  const auto coming = in.get<uint32_t>();
  const auto core = in.get<uint8_t>();
  in.get<uint8_t>();  // Windows's reason for a wait
  const Observed kind = kind_of_switch(in.get<uint8_t>());
  running_[core] = coming;
  if (const uint32_t pid = pid_of(leaving, time)) {
    observe({kind, time, pid, leaving, core});
    if (kind == Observed::died) switched_in_.erase(leaving);
  }
  if (const uint32_t pid = pid_of(coming, time)) {
    observe({Observed::switch_in, time, pid, coming, core});
    switched_in_[coming] = time;
  }
}

void SystemItems::write_wakeup(Nanos time, Fields in) {
  const auto thread = in.get<uint32_t>();
  const uint32_t pid = switched_in_.contains(thread) ? pid_of(thread, time) : 0;
  if (pid == 0) return;
  const uint32_t waker = context_.protocol.has_core_of_waker() ? running_[in.get<uint8_t>()] : 0;
  const uint32_t waker_pid = pid_of(waker, time);
  observe({Observed::woken, time, pid, thread, kNoCore, 0,
           waker_pid != 0 ? static_cast<int64_t>(uint64_t{waker_pid} << 32U | waker) : 0});
}

uint64_t SystemItems::address_of(Names::Frame& frame, bool is_in_kernel, Nanos time) {
  if (frame.number == 0 && frame_count_ + 1 < kMaxRuntimeFrames) {
    frame.number = ++frame_count_;
    const std::string text = is_in_kernel ? frame.name
                                          : fmt::format("{0}{1}{0}{2}{0}{3}{0}? {4}{0}", '\0', frame.name,
                                                        frame.signature, frame.file, frame.module);
    const std::array<uint64_t, 2> lines{0, frame.line};
    observe({is_in_kernel ? Observed::kernel_function : Observed::runtime_frame, time, 0, 0, kNoCore, 0, frame.number,
             std::string_view(text).substr(0, kMaxTextBytes), lines});
  }
  return (is_in_kernel ? kKernelFrames : kRuntimeFrames) + frame.number;
}

void SystemItems::write_sample() {
  if (!sample_) return;
  const Sample sample = *std::exchange(sample_, std::nullopt);
  const uint32_t pid = pid_of(sample.thread, sample.time);
  if (pid == 0) return context_.omissions.leave_out("samples of other processes");
  std::vector<uint64_t> addresses;
  bool is_in_kernel = true;
  for (Fields in(as_bytes(sample.stack)); !in.rest().empty();) {
    const uint64_t address = in.get_uint(sizeof(uint64_t));
    const bool is_kernel_address = address >> 63U != 0;
    // Past a function without a frame pointer, the chain goes on into garbage.
    if (is_kernel_address && !is_in_kernel) break;
    is_in_kernel = is_kernel_address;
    std::vector<Names::Frame>& frames = context_.names.frames_at(address);
    for (size_t index = 0; index < frames.size() && addresses.size() < kMaxSampleDepth; ++index)
      addresses.push_back(address_of(frames[index], is_in_kernel, sample.time));
  }
  observe({sample.is_wait ? Observed::waiting : Observed::sample,
           sample.time,
           pid,
           sample.thread,
           kNoCore,
           0,
           context_.welcome.sampling_period,
           {},
           addresses});
}

void SystemItems::take_sample(Sample sample) {
  if (context_.welcome.has_split_samples && sample_ && sample_->time == sample.time &&
      sample_->thread == sample.thread) {
    sample_->stack += sample.stack;
    return write_sample();
  }
  write_sample();
  // Windows takes a stack whenever a thread gets a core. That is where the thread had waited.
  const auto switched_in = switched_in_.find(sample.thread);
  if (context_.welcome.has_waits_among_samples && switched_in != switched_in_.end() &&
      switched_in->second == sample.time)
    return context_.omissions.leave_out("stacks of waits on Windows");
  sample_ = std::move(sample);
}

void SystemItems::write(Nanos time, const Held& held) {
  Fields in(as_bytes(held.fields));
  if (time < written_until_ && has_switches_ && held.item != Item::cpu_load)
    context_.omissions.warn("a sample or switch came more than half a second out of order, and may be missing");
  if (held.item != Item::cpu_load || !has_switches_) written_until_ = std::max(written_until_, time);
  if (has_switches_) {
    const uint32_t for_samples = Observation::kSamplesAll | (choice_.is_wall ? Observation::kWall : 0);
    set_up(Observation::kSwitches | (has_samples_ ? for_samples : 0), time);
  }
  if (held.item == Item::sample || held.item == Item::wait_sample) {
    const auto thread = in.get<uint32_t>();
    return take_sample({time, thread, held.item == Item::wait_sample, std::string(as_text(in.rest()))});
  }
  // The stack of a wait is taken just before the switch with which the wait begins.
  const bool is_wait_next = held.item == Item::context_switch && sample_ && sample_->is_wait;
  if (!is_wait_next) write_sample();
  if (held.item == Item::context_switch) write_switch(time, in);
  if (held.item == Item::wakeup) write_wakeup(time, in);
  if (held.item == Item::cpu_load)
    observe(
        {.kind = Observed::value, .time = time, .number = Clock::bounded(static_cast<double>(in.get<float>()) * 100)});
  if (is_wait_next) sample_->time = time;
  write_sample();
}

void SystemItems::release(Nanos until) {
  constexpr Nanos kGreatestDisorder = 500 * kMillisecond;
  constexpr size_t kMostHeldBytes = size_t{16} << 20U;
  constexpr size_t kEntryBytes = 128;
  const auto write_until = [&](Nanos time) {
    while (!held_.empty() && (held_.begin()->first <= time || held_bytes_ > kMostHeldBytes)) {
      const auto entry = held_.extract(held_.begin());
      held_bytes_ -= kEntryBytes + entry.mapped().fields.size();
      write(entry.key(), entry.mapped());
    }
  };
  bool is_quiet = true;
  while (!arrived_.empty() && arrived_.front().time <= until) {
    const QueuedEvent event = arrived_.front();
    const auto item = static_cast<Item>(event.symbol);
    held_.emplace(event.number, Held{item, std::string(arrived_.text(event))});
    held_bytes_ += kEntryBytes + event.text_size;
    arrived_.pop(context_.storage, event);
    if (item == Item::cpu_load) continue;
    is_quiet = false;
    latest_ = std::max(latest_, event.number);
    write_until(latest_ - kGreatestDisorder);
  }
  write_until(until == kEndOfTime ? until : is_quiet && arrived_.empty() ? until - kGreatestDisorder : kStartOfTime);
  if (until == kEndOfTime) write_sample();
  send();
}

}  // namespace kymo::record::tracy
