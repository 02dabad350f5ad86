#include "client/formats/perfetto/ftrace.hpp"

#include <fmt/core.h>

#include "client/formats/streams/decimal.hpp"

namespace kymo::formats::perfetto {
namespace {

namespace bundle {
constexpr uint32_t kCore = 1, kEvents = 2, kHasLost = 3, kCompact = 4, kClock = 5, kOwnTime = 6, kBootTime = 7;
}
namespace compact {
constexpr uint32_t kSwitchTimes = 1, kStates = 2, kComing = 3, kNames = 5, kComingNames = 6, kWakeTimes = 7, kWoken = 8,
                   kWakeFlags = 12;
}
namespace kernel {
constexpr uint32_t kTime = 1, kThread = 2, kPrint = 3, kSwitch = 4, kFlags = 5, kFrequency = 11, kWakeup = 17,
                   kWaking = 20, kNewTask = 235, kRename = 236;
}

}  // namespace

Nanos Ftrace::time_of(uint64_t stamp) {
  const Nanos time = clocks_.convert(clock_, stamp + clock_offset_);
  Nanos& last = last_times_.try_emplace(core_, time).first->second;
  last = std::max(last, time);
  return time;
}

/// The compact form has an array for each field, and each time is the distance from the one before.
void Ftrace::take_compact(const Message& compact) {
  std::vector<std::string_view> names;
  compact.for_each(compact::kNames, [&](const Message& name) { names.push_back(name.bytes()); });
  const std::vector<uint64_t> switches = compact.numbers(compact::kSwitchTimes);
  const std::vector<uint64_t> states = compact.numbers(compact::kStates);
  const std::vector<uint64_t> coming = compact.numbers(compact::kComing);
  const std::vector<uint64_t> coming_names = compact.numbers(compact::kComingNames);
  const std::vector<uint64_t> wakeups = compact.numbers(compact::kWakeTimes);
  const std::vector<uint64_t> woken = compact.numbers(compact::kWoken);
  const std::vector<uint64_t> flags = compact.numbers(compact::kWakeFlags);
  if (states.size() != switches.size() || coming.size() != switches.size() || woken.size() != wakeups.size()) {
    if (last_times_.contains(core_)) schedule_.add_loss(last_times_[core_], core_);
    return builder_.report("compact switches and wake-ups whose arrays differ in length were skipped");
  }
  uint64_t stamp = 0;
  for (size_t index = 0; index < switches.size(); ++index) {
    const auto thread = static_cast<uint32_t>(coming[index]);
    const Nanos time = time_of(stamp += switches[index]);
    if (index < coming_names.size() && coming_names[index] < names.size())
      schedule_.set_name(thread, names[coming_names[index]], time);
    schedule_.add_switch(time, core_, ImportSchedule::kWhoeverRuns, states[index], thread);
  }
  stamp = 0;
  for (size_t index = 0; index < wakeups.size(); ++index)
    schedule_.add_wakeup(time_of(stamp += wakeups[index]), core_, static_cast<uint32_t>(woken[index]),
                         index < flags.size() ? flags[index] : 0);
}

/// A marker is "B|pid|name", "E|pid", "I|pid|name", "C|pid|name|value", or "S|pid|name|id" with an "F" at its end.
void Ftrace::take_marker(uint32_t tid, Nanos time, std::string_view text) {
  text = text.substr(0, text.find_last_not_of(std::string_view("\n\0", 2)) + 1);
  const char kind = text.size() == 1 || (text.size() > 1 && text[1] == '|') ? text[0] : '\0';
  std::string_view name = text.substr(std::min<size_t>(2, text.size()));
  const int64_t pid = kind != '\0' ? read_whole(name.substr(0, name.find('|'))).value_or(0) : 0;
  name.remove_prefix(std::min(name.find('|'), name.size() - 1) + 1);
  // A counter or a span may be written on behalf of another process.
  if (kind == 'B' && pid > 0 && pid <= INT32_MAX && schedule_.process_of(tid) == tid)
    schedule_.set_process(tid, static_cast<uint32_t>(pid));
  const size_t bar = std::min(name.rfind('|'), name.size());
  const std::string_view last = name.substr(std::min(bar + 1, name.size()));
  if (kind == 'B') return builder_.begin(tracks_.thread(0, tid), builder_.name(name), time);
  if (kind == 'E') return builder_.end(tracks_.thread(0, tid), Builder::Name::none, time);
  if (const std::optional<double> value = kind == 'C' ? read_real(last) : std::nullopt)
    return builder_.counter(tracks_.thread(pid, pid), builder_.name(name.substr(0, bar)), time, *value);
  const uint64_t key = std::hash<std::string_view>()(last);
  if (kind == 'S') return builder_.begin_span(tracks_.thread(pid, pid), key, builder_.name(name.substr(0, bar)), time);
  if (kind == 'F') return builder_.end_span(tracks_.thread(pid, pid), key, builder_.name(name.substr(0, bar)), time);
  builder_.instant(tracks_.thread(0, tid), time, kind == 'I' || kind == 'N' ? name : text);
}

void Ftrace::take_event(const Message& event) {
  const Nanos time = time_of(event.number(kernel::kTime));
  event.for_all([&](const ProtobufField& field) {
    const Message fields(field.bytes);
    switch (field.id) {
      case kernel::kTime:
      case kernel::kThread:
      case kernel::kFlags: return;
      case kernel::kPrint: return take_marker(event.small(kernel::kThread), time, fields.text(2));
      case kernel::kSwitch: {
        constexpr uint32_t kLeavingName = 1, kLeaving = 2, kState = 4, kComingName = 5, kComing = 6;
        schedule_.set_name(fields.small(kLeaving), fields.text(kLeavingName), time);
        schedule_.set_name(fields.small(kComing), fields.text(kComingName), time);
        return schedule_.add_switch(time, core_, fields.small(kLeaving), fields.number(kState), fields.small(kComing));
      }
      case kernel::kWakeup:
      case kernel::kWaking: return schedule_.add_wakeup(time, core_, fields.small(2), event.number(kernel::kFlags));
      case kernel::kFrequency: {
        constexpr uint32_t kKilohertz = 1, kCore = 2;
        const Builder::Name name = builder_.counter_name(fmt::format("core {} frequency", fields.small(kCore)), "kHz");
        return builder_.counter(builder_.thread({}, {}), name, time, int64_t{fields.small(kKilohertz)});
      }
      case kernel::kNewTask: {
        constexpr uint32_t kThread = 1, kName = 2, kCloneFlags = 3, kCloneThread = 0x10000;
        if ((fields.number(kCloneFlags) & kCloneThread) != 0)
          schedule_.set_process(fields.small(kThread), schedule_.process_of(event.small(kernel::kThread)));
        return schedule_.set_name(fields.small(kThread), fields.text(kName), time);
      }
      case kernel::kRename:
        return schedule_.set_name(static_cast<uint32_t>(fields.number(1, event.number(kernel::kThread))),
                                  fields.text(3), time);
      default:
        return builder_.remark("an event of the kernel's that is no switch, wake-up, frequency or marker was skipped");
    }
  });
}

void Ftrace::take(const Message& bundle) {
  constexpr uint64_t kRawClockOfFtrace = 4;
  constexpr uint64_t kRawClock = 5;
  if (!bundle.is_whole() || bundle.number(bundle::kCore) >= kMaxCores)
    return builder_.report("a damaged bundle of the kernel's events was skipped");
  core_ = bundle.small(bundle::kCore);
  clock_ = bundle.number(bundle::kClock) == kRawClockOfFtrace ? kRawClock : kBootClock;
  clock_offset_ = clock_ == kBootClock ? bundle.number(bundle::kBootTime) - bundle.number(bundle::kOwnTime) : 0;
  if (bundle.number(bundle::kHasLost) != 0 && last_times_.contains(core_)) {
    builder_.report("the kernel lost events of a core, whose threads' states are unknown there");
    schedule_.add_loss(last_times_[core_], core_);
  }
  take_compact(bundle[bundle::kCompact]);
  bundle.for_each(bundle::kEvents, [&](const Message& event) { take_event(event); });
}

Status Ftrace::finish() {
  if (schedule_.has_switches())
    builder_.observe({.kind = Observed::setup,
                      .time = kStartOfTime,
                      .core = last_times_.rbegin()->first + 1,
                      .code = Observation::kSwitches});
  return schedule_.finish();
}

}  // namespace kymo::formats::perfetto
