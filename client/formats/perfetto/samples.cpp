#include "client/formats/perfetto/samples.hpp"

#include <fmt/core.h>

#include <climits>

#include "client/formats/builder/untimed.hpp"
#include "client/formats/trace_event/words.hpp"

namespace kymo::formats::perfetto {

constexpr std::string_view kFollowerRemark = "a counter that was read along with a sample was left out";

/// A symbol's Line and an inline stack's Frame have the same fields.
Builder::Name Samples::function_in(const Message& line, std::string_view module) {
  constexpr uint32_t kFunction = 1, kFile = 2, kLine = 3;
  return builder_.function({.name = line.text(kFunction),
                            .file = line.text(kFile),
                            .line = line.small(kLine),
                            .module = module,
                            .is_line_of_sample = true});
}

void Samples::learn_symbols(const Message& module) {
  constexpr uint32_t kPath = 1, kBuildId = 2, kAddresses = 3, kAddress = 1, kLines = 2;
  constexpr size_t kMostModules = 16384;
  const std::string_view path = module.text(kPath).substr(0, kMaxTextBytes);
  if (modules_.size() == kMostModules || symbols_.size() >= Builder::kMostNames)
    return builder_.report("a module's symbols past the limit were skipped");
  const auto count = static_cast<uint32_t>(modules_.size());
  const uint32_t number =
      modules_.try_emplace(fmt::format("{} {}", module.text(kBuildId).substr(0, NAME_MAX), path), count).first->second;
  module.for_each(kAddresses, [&](const Message& address) {
    std::vector<Builder::Name> names;
    address.for_each(kLines, [&](const Message& line) { names.push_back(function_in(line, path)); });
    std::reverse(names.begin(), names.end());
    if (!names.empty()) symbols_[{number, address.number(kAddress)}] = std::move(names);
  });
}

std::vector<Builder::Name> Samples::names_of(const Message& frame, const Sequence& sequence) {
  const Message mapping = sequence.find(interned::kMappings, frame.number(stack::kMapping));
  std::string path;
  for (const uint64_t iid : mapping.numbers(stack::kPathParts)) {
    const std::string_view part = sequence.text(interned::kMappingPaths, iid);
    if (path.size() < kMaxTextBytes)
      path.append(part.starts_with('/') ? "" : "/").append(part.substr(0, kMaxTextBytes));
  }
  const std::string_view build_id =
      sequence.text(interned::kBuildIds, mapping.number(stack::kBuildId)).substr(0, NAME_MAX);
  const uint64_t address = frame.number(stack::kAddress);
  if (const auto module = modules_.find(fmt::format("{} {}", build_id, path)); module != modules_.end()) {
    if (const auto known = symbols_.find({module->second, address}); known != symbols_.end()) return known->second;
  }
  const std::string_view symbol = sequence.text(interned::kFunctionNames, frame.number(stack::kFunction));
  if (symbol.empty()) return address_names_.at(hexadecimal(build_id), path, address);
  CodeFrame code{.name = std::string(symbol.substr(0, kMaxTextBytes + 1))};
  if (symbol.starts_with("_Z") || symbol.starts_with("_R")) code.set_symbol(symbol.substr(0, kMaxTextBytes));
  return {builder_.function({.name = code.name,
                             .file = sequence.text(interned::kSourcePaths, frame.number(stack::kSourcePath)),
                             .line = frame.small(stack::kLine),
                             .module = path,
                             .is_line_of_sample = true})};
}

Builder::Stack Samples::stack_for(uint64_t iid, Sequence& sequence) {
  const Message callstack = sequence.find(interned::kCallstacks, iid);
  if (callstack.bytes().empty()) {
    if (iid != 0) builder_.report("a sample refers to a stack that the trace does not have");
    return builder_.stack(Builder::Stack::empty, builder_.name(kNoStackName));
  }
  const auto [entry, is_new] = sequence.state.stacks.try_emplace(iid);
  if (!is_new) return entry->second;
  for (const uint64_t frame : callstack.numbers(stack::kFrameIds)) {
    for (const Builder::Name name : names_of(sequence.find(interned::kFrames, frame), sequence))
      entry->second = builder_.stack(entry->second, name);
  }
  return entry->second;
}

void Samples::take_perf_sample(const Message& sample, Nanos time, Sequence& sequence) {
  constexpr uint32_t kPid = 2, kTid = 3, kCallstack = 4, kFollowers = 7, kUnwindError = 16, kLost = 17, kSkipped = 18;
  constexpr uint32_t kTimebase = 1, kPeriod = 1, kFrequency = 2, kTracepoint = 3, kCounter = 4, kName = 10;
  constexpr uint64_t kCpuClock = 1, kPageFaults = 2, kTaskClock = 3, kCycles = 10, kInstructions = 11;
  if (sample.has(kLost) || sample.has(kSkipped))
    return builder_.report("the profiler tells of samples that it lost or skipped");
  if (!sample.has(kTid)) return builder_.remark("a notice of the profiler's was skipped");
  const Message timebase = sequence.defaults()[defaults::kPerfSample][kTimebase];
  const uint64_t counter = timebase.number(
      kCounter, timebase.bytes().empty() || timebase.has(kTracepoint) || timebase.has(kName) ? 0 : kCpuClock);
  const bool is_clock = counter == kCpuClock || counter == kTaskClock;
  std::string_view name = timebase.has(kName) ? timebase.text(kName) : timebase[kTracepoint].text(1);
  if (name.empty())
    name = is_clock                   ? "cpu-clock"
           : counter == kCycles       ? "cycles"
           : counter == kInstructions ? "instructions"
           : counter == kPageFaults   ? "page-faults"
                                      : "samples";
  // At a given frequency, the kernel varies the period of any event but a clock.
  const uint64_t frequency = timebase.number(kFrequency);
  const auto period = static_cast<int64_t>(std::min<uint64_t>(
      is_clock && frequency != 0 ? kSecond / frequency : timebase.number(kPeriod), Builder::kMostWeight));
  if (sample.has(kFollowers)) builder_.remark(kFollowerRemark);
  if (sample.has(kUnwindError)) builder_.remark("the profiler could not unwind a sample's stack to its end");
  builder_.sample(
      tracks_.thread(sample.small(kPid), sample.small(kTid)), builder_.event(name, is_clock && period != 0 ? "ns" : ""),
      stack_for(sample.number(kCallstack), sequence), time, is_clock ? period : 0, std::max<int64_t>(period, 1));
}

void Samples::take_stack_sample(const Message& sample, Nanos time, Sequence& sequence) {
  constexpr uint32_t kUsualCounter = 2, kFrames = 1;
  const Message task = sample.has(stack::kTaskIid)
                           ? sequence.find(interned::kTaskContexts, sample.number(stack::kTaskIid))
                           : sample[stack::kTask];
  const Message counter = sample.has(stack::kCounterIid)
                              ? sequence.find(interned::kCounterDescriptors, sample.number(stack::kCounterIid))
                          : sample.has(stack::kCounter) ? sample[stack::kCounter]
                                                        : sequence.defaults()[defaults::kStackSample][kUsualCounter];
  Builder::Stack stack =
      sample.has(stack::kInline) ? Builder::Stack::empty : stack_for(sample.number(stack::kCallstack), sequence);
  sample[stack::kInline].for_each(kFrames,
                                  [&](const Message& frame) { stack = builder_.stack(stack, function_in(frame, {})); });
  const uint64_t unit = sample.has(stack::kWeight) ? counter.number(stack::kUnit) : 0;
  int64_t weight = 1;
  if (sample.has(stack::kWeight) &&
      (__builtin_mul_overflow(sample.number(stack::kWeight), counter.number(stack::kMultiplier, 1), &weight) ||
       weight > Builder::kMostWeight))
    return builder_.report("a sample whose weight is out of range was skipped");
  if (sample.has(stack::kUnwindError)) builder_.remark("the profiler could not unwind a sample's stack to its end");
  const int64_t pid = task.small(stack::kPid);
  const Builder::Thread thread =
      task.has(stack::kAsyncId)
          ? builder_.thread(std::to_string(pid), fmt::format("task {}", task.number(stack::kAsyncId)))
          : tracks_.thread(pid, task.has(stack::kTid) ? task.small(stack::kTid) : pid);
  const Builder::Event event = builder_.event(counter.has(stack::kName) ? counter.text(stack::kName) : "samples",
                                              unit == stack::kNanoseconds ? "ns"
                                              : unit == stack::kBytes     ? "bytes"
                                                                          : "");
  Nanos length = unit == stack::kNanoseconds ? weight : 0;
  uint32_t count = 1;
  const std::vector<uint64_t> followers = sample.numbers(stack::kFollowerIids);
  const std::vector<uint64_t> amounts = sample.numbers(stack::kFollowerWeights);
  for (size_t index = 0; index < amounts.size(); ++index) {
    const std::string_view name =
        index < followers.size() ? sequence.text(interned::kCounterDescriptors, followers[index]) : "";
    if (name == kSampleCountName) {
      count = static_cast<uint32_t>(std::min<uint64_t>(amounts[index], INT32_MAX));
    } else if (name == kSampleLengthName) {
      length = static_cast<Nanos>(amounts[index]);
    } else {
      builder_.remark(kFollowerRemark);
    }
  }
  builder_.sample(thread, event, stack, time, length, weight, count);
}

void Samples::take_streamed(const Message& samples, Clocks& clocks, Sequence& sequence) {
  const std::vector<uint64_t> stacks = samples.numbers(1);
  const std::vector<uint64_t> distances = samples.numbers(2);
  if (!sequence.thread || stacks.size() != distances.size())
    return builder_.report("samples without a thread or times were skipped");
  for (size_t index = 0; index < stacks.size(); ++index) {
    const Nanos time = clocks.convert(kMonotonicClock, (sequence.last_microseconds += distances[index]) * kMicrosecond);
    builder_.sample(*sequence.thread, builder_.event("samples", ""), stack_for(stacks[index], sequence), time, 0, 1);
  }
}

}  // namespace kymo::formats::perfetto
