// Imports perf.data as observations, which Kymo then treats like those of its own recordings.
#include "client/formats/builder/schedule.hpp"
#include "client/formats/importers.hpp"
#include "client/formats/perf_data/code.hpp"

namespace kymo::formats {
namespace {

bool is_clock_event(const perf_event_attr& attr) {
  return attr.type == PERF_TYPE_SOFTWARE &&
         (attr.config == PERF_COUNT_SW_CPU_CLOCK || attr.config == PERF_COUNT_SW_TASK_CLOCK);
}

/// The idle thread has the id 0, and a thread that has been reaped has -1.
bool is_real_thread(uint32_t thread) {
  return thread != 0 && thread <= INT32_MAX;
}

class PerfDataReader {
 public:
  PerfDataReader(PerfFile& file, Builder& builder) : file_(file), builder_(builder), code_(file, builder) {
    for (const PerfEvent& event : file.events) {
      has_switch_records_ |= event.attr.context_switch != 0;
      const bool is_first_clock = is_clock_event(event.attr) && std::ranges::count(codes_, 0U) == 0;
      codes_.push_back(is_first_clock ? 0 : static_cast<uint32_t>(codes_.size()) + 1);
      builder.observe({.kind = Observed::sampled_event,
                       .time = kStartOfTime,
                       .code = codes_.back(),
                       .number = is_clock_event(event.attr) ? 1 : 0,
                       .text = event.name});
      tracepoints_.push_back(tracepoint_for(event));
    }
    const bool has_switches = has_switch_records_ || std::ranges::any_of(tracepoints_, [](const Tracepoint& each) {
                                return each.state.has_value();
                              });
    const perf_event_attr& first = file.events[0].attr;
    const auto rate = static_cast<int64_t>(std::clamp<uint64_t>(first.sample_period, 1, kSecond));
    builder.observe({.kind = Observed::setup,
                     .time = kStartOfTime,
                     .core = file.cores,
                     .code = has_switches ? Observation::kSwitches : 0,
                     .number = first.freq != 0         ? kSecond / rate
                               : is_clock_event(first) ? rate
                                                       : kMillisecond});
  }

  void take(const PerfRecord& record) {
    take_by_type(record);
    if (record.time != kStartOfTime) last_times_[record.core] = record.time;
  }

  Status finish() {
    while (!deaths_.empty()) confirm_death(deaths_.begin()->first);
    return schedule_.finish();
  }

 private:
  using Field = std::optional<std::pair<size_t, size_t>>;

  /// The fields of a switch, which has a `state`, or of a wake-up, which has only a `thread`.
  struct Tracepoint {
    Field thread;
    Field state;
    Field leaving;
    Field name;
  };

  void take_by_type(const PerfRecord& record) {
    PerfFields in(record.body);
    switch (record.header.type) {
      case PERF_RECORD_SAMPLE: return take_sample(record);
      case PERF_RECORD_MMAP:
      case PERF_RECORD_MMAP2: return code_.take_mapping(record);
      case PERF_RECORD_COMM: return take_name(record);
      case PERF_RECORD_FORK:
      case PERF_RECORD_EXIT: return take_birth_or_death(record);
      case PERF_RECORD_SWITCH:
      case PERF_RECORD_SWITCH_CPU_WIDE: return take_switch(record);
      case PERF_RECORD_LOST: in.get(); return take_loss(record, in.get());
      case PERF_RECORD_LOST_SAMPLES:
        // Those without a time are perf's totals of the losses above.
        if (record.time != kStartOfTime) take_loss(record, in.get());
        return;
      case PERF_RECORD_THROTTLE:
        return builder_.report("the kernel stopped sampling for a moment, since it took too much time");
      case PERF_RECORD_UNTHROTTLE: return;
      default: return builder_.remark("a record of perf's that is no sample, switch or mapping was skipped");
    }
  }

  Tracepoint tracepoint_for(const PerfEvent& event) {
    constexpr std::string_view kGroup = "sched:";
    if (!event.name.starts_with(kGroup)) return {};
    std::string_view name = std::string_view(event.name).substr(kGroup.size());
    name = name.substr(0, name.find_first_of(":/"));
    if (name == "sched_waking" || name == "sched_wakeup") return {file_.field_of(name, "pid;")};
    if (name != "sched_switch") return {};
    const Tracepoint fields{file_.field_of(name, "next_pid;"), file_.field_of(name, "prev_state;"),
                            file_.field_of(name, "prev_pid;"), file_.field_of(name, "next_comm[")};
    if (fields.thread && fields.state && fields.leaving) return fields;
    builder_.report("the file lacks the format of sched_switch, so its switches are only samples");
    return {};
  }

  /// A thread is sampled for a little while after its exit, so its death waits for the last of that.
  void note_activity(uint32_t thread, Nanos time) {
    if (const auto death = deaths_.find(thread); death != deaths_.end()) death->second.second = time;
  }

  void confirm_death(uint32_t thread) {
    if (const auto death = deaths_.extract(thread))
      builder_.observe({Observed::died, death.mapped().second, death.mapped().first, thread});
  }

  void take_name(const PerfRecord& record) {
    PerfFields in(record.body);
    const auto pid = in.get<uint32_t>();
    const auto thread = in.get<uint32_t>();
    if (!is_real_thread(thread)) return;
    const bool is_exec = (record.header.misc & PERF_RECORD_MISC_COMM_EXEC) != 0;
    if (is_exec) confirm_death(thread);
    schedule_.set_process(thread, pid);
    code_.observe({Observed::named, record.time, pid, thread, kNoCore, is_exec ? Observation::kExec : 0, 0, in.text()});
    if (named_.size() < Builder::kMostThreads) named_.insert(thread);
    if (is_exec && has_switch_records_ && record.time != kStartOfTime)
      builder_.observe({Observed::switch_in, record.time, pid, thread, record.core});
  }

  void take_birth_or_death(const PerfRecord& record) {
    PerfFields in(record.body);
    const auto pid = in.get<uint32_t>();
    const uint64_t parent_pid = in.get<uint32_t>();
    const auto thread = in.get<uint32_t>();
    const auto parent = static_cast<int64_t>(parent_pid << 32U | in.get<uint32_t>());
    if (!is_real_thread(thread)) return;
    schedule_.set_process(thread, pid);
    // For a thread that was there before it, perf makes up a birth.
    if (record.time == kStartOfTime) return;
    if (record.header.type == PERF_RECORD_FORK) {
      confirm_death(thread);
      code_.observe({Observed::born, record.time, pid, thread, kNoCore, 0, parent});
      if (named_.size() < Builder::kMostThreads) named_.insert(thread);
    } else {
      deaths_[thread] = {pid, record.time};
      if (deaths_.size() > Builder::kMostThreads) confirm_death(deaths_.begin()->first);
    }
  }

  void take_switch(const PerfRecord& record) {
    const PerfOrigin origin = read_perf_origin(file_.events[record.event].attr, record.body);
    if (!is_real_thread(origin.thread)) return;
    const auto has = [&](unsigned flag) { return (record.header.misc & flag) != 0; };
    if (origin.core == kNoCore && !std::exchange(lacks_cores_, true))
      builder_.remark("the switches do not say on which cores they were; `perf record --sample-cpu` records that");
    note_activity(origin.thread, record.time);
    builder_.observe({!has(PERF_RECORD_MISC_SWITCH_OUT)          ? Observed::switch_in
                      : has(PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) ? Observed::preempted
                                                                 : Observed::blocked,
                      record.time, origin.pid, origin.thread, origin.core});
  }

  /// The lost records lie between the last one of their core and this one.
  void take_loss(const PerfRecord& record, uint64_t count) {
    builder_.observe({.kind = Observed::lost, .time = record.time, .number = static_cast<int64_t>(count)});
    const uint32_t core = record.core;
    const auto last = last_times_.find(core);
    if (last == last_times_.end()) return;
    if (has_switch_records_) {
      builder_.observe({.kind = Observed::overflow,
                        .time = last->second,
                        .core = core,
                        .code = Observation::kSwitches,
                        .number = record.time});
    } else if (core != kNoCore && schedule_.has_switches()) {
      schedule_.add_loss(last->second, core);
    }
  }

  void take_tracepoint(const Tracepoint& fields, const PerfSample& sample, Nanos time) {
    const auto bytes_at = [&](const Field& field) {
      return field ? sample.raw.substr(std::min(field->first, sample.raw.size()), field->second) : "";
    };
    const auto number_at = [&](const Field& field) { return PerfFields(bytes_at(field)).get<uint32_t>(); };
    const PerfOrigin& origin = sample.origin;
    const uint32_t thread = number_at(fields.thread);
    if (!fields.state) {
      constexpr size_t kFlagsOffset = 2;
      const bool has_waker = sample.raw.size() > kFlagsOffset && !is_in_interrupt(as_bytes(sample.raw)[kFlagsOffset]);
      builder_.observe({Observed::woken, time, schedule_.process_of(thread), thread, kNoCore, 0,
                        has_waker ? static_cast<int64_t>(uint64_t{origin.pid} << 32U | origin.thread) : 0});
    } else if (!has_switch_records_) {
      if (!named_.contains(thread)) schedule_.set_name(thread, PerfFields(bytes_at(fields.name)).text());
      note_activity(number_at(fields.leaving), time);
      schedule_.add_switch(time, origin.core, number_at(fields.leaving), number_at(fields.state), thread);
    }
  }

  void take_sample(const PerfRecord& record) {
    const std::optional<PerfSample> sample = read_perf_sample(file_.events[record.event].attr, record.body);
    if (!sample) return;
    Observation observation{Observed::sample, record.time, sample->origin.pid, sample->origin.thread,
                            sample->origin.core};
    if (is_real_thread(observation.thread)) {
      schedule_.set_process(observation.thread, observation.pid);
      note_activity(observation.thread, record.time);
    } else {
      // Each core has an idle thread of its own.
      const bool is_idle = observation.thread == 0;
      observation.pid = kFirstMadeUpId + (is_idle ? 0 : kNoCore + 2);
      observation.thread = observation.pid + 1 + observation.core;
      for (const uint32_t each : {observation.pid, observation.thread}) {
        if (named_.insert(each).second)
          builder_.observe({Observed::named, record.time, observation.pid, each, kNoCore, 0, 0,
                            is_idle ? "swapper" : "ending threads"});
      }
    }
    if (tracepoints_[record.event].thread) take_tracepoint(tracepoints_[record.event], *sample, record.time);
    observation.addresses = code_.stack_of(record, *sample);
    const auto add = [&](size_t event, uint64_t weight) {
      observation.code = codes_[event];
      observation.number = static_cast<int64_t>(std::min<uint64_t>(weight, INT64_MAX));
      builder_.observe(observation);
    };
    if (sample->counts.empty()) add(record.event, sample->period);
    // Each member of a group gets a sample, which weighs what it has counted since the last.
    for (const auto [value, id] : sample->counts) {
      const std::optional<size_t> event = file_.event_with(id);
      const uint64_t last = event ? std::exchange(last_counts_[id], value) : value;
      if (event && value > last) add(*event, value - last);
    }
  }

  PerfFile& file_;
  Builder& builder_;
  PerfCode code_;
  ImportSchedule schedule_{builder_};
  std::vector<uint32_t> codes_;  // of each event's samples
  std::vector<Tracepoint> tracepoints_;
  bool has_switch_records_ = false;
  bool lacks_cores_ = false;
  std::set<uint32_t> named_;
  std::map<uint32_t, std::pair<uint32_t, Nanos>> deaths_;  // the pid and the time, by thread
  std::map<uint32_t, Nanos> last_times_;                   // by core
  std::unordered_map<uint64_t, uint64_t> last_counts_;     // by id
};

}  // namespace

bool looks_like_perf_data(std::string_view head) {
  return head.starts_with("PERFILE2");
}

Status import_perf_data(Input& input, Builder& builder) {
  PerfFile file(input, builder);
  if (!file.status().ok()) return file.status();
  PerfDataReader reader(file, builder);
  for (std::optional<PerfRecord> record; builder.status().ok() && (record = file.next());) reader.take(*record);
  return file.status().ok() ? reader.finish() : file.status();
}

}  // namespace kymo::formats
