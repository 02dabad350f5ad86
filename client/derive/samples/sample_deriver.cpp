#include "client/derive/samples/sample_deriver.hpp"

#include <algorithm>

#include "client/derive/samples/stack_text.hpp"

namespace kymo::derive {

SampleDeriver::SampleDeriver(TrackWriter& writer, Scheduler& scheduler, SymbolTable& symbols, LateNames& late_names)
    : writer_(writer), scheduler_(scheduler), frames_(writer, symbols, late_names), tracks_(writer, scheduler) {
  scheduler.on_state = [this](const Scheduler::StateChange& change) { take_state(change); };
}

void SampleDeriver::Thread::operator()(const TimeEntry& entry) const {
  const bool is_under_wait = entry.under == TimeEntry::Under::wait;
  const bool is_under_sample = entry.under == TimeEntry::Under::sample && !last_sample.empty();
  SampledStack stack = is_under_wait ? last_wait : is_under_sample ? last_sample : routine;
  StackFrames& frames = samples.frames_;
  int64_t count = 0;
  if (entry.kind == FrameKind::kernel) {
    stack.push_back(frames.kernel_frame(0));
  } else if (entry.kind == FrameKind::blocked && is_under_wait) {
    stack.push_back(frames.frame_named(wait_name));
    count = std::max<int64_t>(entry.weight / samples.rules_->period, 1);
  } else {
    stack.push_back(frames.frame_named(entry.kind == FrameKind::blocked    ? kBlockedName
                                       : entry.kind == FrameKind::runnable ? kRunnableName
                                                                           : kUnsampledName));
  }
  samples.tracks_.add_interval(owner, stack, entry.from, entry.to, count, entry.weight);
}

/// Finds or opens an account. Returns null in a stream without accounts, and for a thread that has just died.
SampleDeriver::Thread* SampleDeriver::thread_for(uint32_t pid, uint32_t thread, Nanos time) {
  const Owner owner{pid, thread};
  if (const auto known = threads_.find(owner); known != threads_.end()) return &known->second;
  if (!rules_ || thread == 0 || !scheduler_.is_alive({.time = time, .pid = pid, .thread = thread})) return nullptr;
  return &threads_.emplace(owner, Thread{*this, owner, ThreadAccount(*rules_)}).first->second;
}

void SampleDeriver::take_setup(const Observation& observation) {
  for (auto& [owner, thread] : threads_) thread.account.close(observation.time, thread);
  threads_.clear();
  rules_.reset();
  const auto has = [&](uint32_t flag) { return (observation.code & flag) != 0; };
  if (!has(Observation::kAccounted) || observation.number <= 0) return;
  rules_ = {has(Observation::kSamplesAll)    ? AccountRules::Source::all
            : has(Observation::kSamplesUser) ? AccountRules::Source::user
                                             : AccountRules::Source::timed,
            std::min(observation.number, kSecond), has(Observation::kWall), has(Observation::kPolled),
            observation.time};
}

void SampleDeriver::take_sample(const Observation& observation) {
  // A timer fires at the kernel's ticks, which are at most 10 ms apart. A greater weight is of a long system call.
  constexpr Nanos kMostAtOnce = 20 * kMillisecond;

  const bool is_of_core = observation.code == Observation::kOfCore;
  const Owner owner{observation.pid, observation.thread, is_of_core ? 0 : observation.code};
  const Nanos time = observation.time;
  SampledStack stack = frames_.user_stack_of(observation);
  const size_t user_depth = stack.size();
  frames_.add_kernel_frames(observation, stack);
  const bool is_in_kernel = stack.size() != user_depth;
  if (stack.empty()) stack.push_back(frames_.frame_named("[unknown]"));

  int64_t weight = std::clamp<int64_t>(observation.number, 1, kMaxAmount);
  if (Thread* thread = owner.counter == 0 ? thread_for(owner.pid, owner.thread, time) : nullptr) {
    ThreadAccount& account = thread->account;
    weight = std::min(
        is_of_core ? account.take_core_sample(time, *thread) : account.take_sample(time, weight, is_in_kernel, *thread),
        kMaxAmount);
    if (weight == 0) return;
    if (rules_->is_wall) thread->last_sample.assign(stack.begin(), stack.begin() + static_cast<ptrdiff_t>(user_depth));
    const Nanos earlier = weight - std::max(kMostAtOnce, rules_->period);
    const Nanos since = std::max(thread->account.state_since(), rules_->from);
    if (is_in_kernel && earlier > 0 && since < time) {
      tracks_.add_interval(owner, stack, std::max(time - weight, since), time, 0, earlier);
      weight -= earlier;
    }
  }
  tracks_.add_sample(owner, stack, time, weight);
}

void SampleDeriver::take_wait(const Observation& observation) {
  SampledStack stack = frames_.user_stack_of(observation);
  if (!rules_) {
    if (stack.empty()) stack.push_back(frames_.frame_named("[unknown]"));
    return tracks_.add_wait({observation.pid, observation.thread}, stack, observation.time);
  }
  Thread* thread = thread_for(observation.pid, observation.thread, observation.time);
  if (thread == nullptr || !thread->account.see_wait()) return;
  thread->last_wait = std::move(stack);
  const std::string_view text = observation.text;
  const size_t space = std::min(text.find(' '), text.size());
  thread->wait_name = name_of_wait(text.substr(0, space), text.substr(std::min(space + 1, text.size())));
}

void SampleDeriver::take_routine(const Observation& observation) {
  Thread* thread = thread_for(observation.pid, observation.thread, observation.time);
  if (thread == nullptr) return;
  thread->account.pass_routine(observation.time, observation.kind == Observed::routine,
                               (observation.code & Observation::kTimer) != 0, *thread);
  thread->routine = frames_.user_stack_of(observation);
  thread->last_sample.clear();
}

void SampleDeriver::take_state(const Scheduler::StateChange& change) {
  if (change.state != RunState::none) {
    if (Thread* thread = thread_for(change.pid, change.thread, change.time))
      thread->account.set_state(change.state, change.time, change.core, *thread);
  } else if (const auto known = threads_.find({change.pid, change.thread}); known != threads_.end()) {
    known->second.account.close(change.time, known->second);
  }
}

void SampleDeriver::take(const Observation& observation) {
  frames_.take(observation);
  switch (observation.kind) {
    case Observed::setup: take_setup(observation); break;
    case Observed::sample: take_sample(observation); break;
    case Observed::waiting: take_wait(observation); break;
    case Observed::routine:
    case Observed::routine_end: take_routine(observation); break;
    case Observed::crash:
      if (const std::optional<TrackRecord> thread = scheduler_.record_for(observation))
        writer_.remark(remark_on_crash(thread->name, observation.number, frames_.text_of(observation)));
      break;
    case Observed::cpu_time:
      if (Thread* thread =
              rules_ && rules_->is_polled ? thread_for(observation.pid, observation.thread, observation.time) : nullptr)
        thread->account.take_totals(observation, *thread);
      break;
    case Observed::overflow:
      if (!rules_ || observation.code != 0 || !is_time(observation.number)) break;
      if (auto& window = rules_->lost_samples[observation.core]; observation.time > window.second) {
        // Accounts know only the latest window.
        catch_up(observation.time);
        window = {observation.time, observation.number};
      } else {
        window.second = std::max(window.second, observation.number);
      }
      break;
    case Observed::died:
      if (auto known = threads_.extract({observation.pid, observation.thread}))
        known.mapped().account.close(observation.time, known.mapped());
      break;
    default: break;
  }
  tracks_.take(observation);
}

void SampleDeriver::catch_up(Nanos time) {
  for (auto& [owner, thread] : threads_) thread.account.catch_up(time, thread);
  tracks_.catch_up(time);
}

void SampleDeriver::forget(Nanos time) {
  for (auto& [owner, thread] : threads_) thread.account.close(time, thread);
  tracks_.forget(time);
}

}  // namespace kymo::derive
