#include "client/derive/correlator.hpp"

#include "client/derive/samples/stack_text.hpp"

namespace kymo::derive {
namespace {

bool is_of_task(Symbol symbol) {
  using enum EventKind;
  const EventKind kind = plain_kind_of(symbol);
  return (symbol & kInTask) != 0 && (kind == begin || kind == begin_named || kind == end || kind == zone_color ||
                                     is_detail(kind) || kind == allocate || kind == waited || kind == idled);
}

bool is_step(Symbol symbol) {
  using enum EventKind;
  const EventKind kind = kind_of(symbol);
  return kind == rejoin || kind == acquire || kind == share || kind == release || kind == notify || kind == wait ||
         kind == waited || kind == idled || kind == allocate || kind == free || kind == state || kind == span ||
         kind == flow || kind == task || kind == cut || kind == problem || kind == extension || is_of_task(symbol);
}

/// The `number` of a `rejoin` step that stands for the end of its thread.
constexpr int64_t kThreadEnded = 1;
/// The `number` of a `rejoin` step that follows a gap without a summary.
constexpr int64_t kAfterGap = 2;

}  // namespace

/// Follows a thread's open zones through a block, to give a path to the allocations that have no call stack.
class Correlator::ZoneStack {
 public:
  ZoneStack(const TrackWriter& writer, const Block& block, const std::vector<OpenZone>& stack)
      : dictionary_(writer.dictionary()), depth_(block.header.start_depth) {
    for (size_t depth = 0; depth < std::min<size_t>(depth_, Traces::kDeepest); ++depth)
      zones_.push_back({block.is_checkpoint() ? writer.label_of(block.stack[depth]) : stack[depth].label});
  }

  void follow(EventKind kind, LabelId label, std::string_view text) {
    if (kind == EventKind::begin || kind == EventKind::begin_named) {
      if (++depth_ <= Traces::kDeepest)
        zones_.push_back({kind == EventKind::begin ? label : dictionary_.with_name(label, text)});
    } else if (kind == EventKind::end || kind == EventKind::cut) {
      depth_ = kind == EventKind::end ? depth_ - 1 : 0;
      zones_.resize(std::min(zones_.size(), depth_));
    }
  }

  uint32_t path(Traces& traces) {
    size_t known = zones_.size();
    while (known != 0 && zones_[known - 1].path == 0) --known;
    for (; known < zones_.size(); ++known)
      zones_[known].path = traces.inside(known != 0 ? zones_[known - 1].path : 0, zones_[known].label);
    return zones_.empty() ? traces.outside() : zones_.back().path;
  }

 private:
  struct Zone {
    LabelId label = kNoLabel;
    uint32_t path = 0;  // 0 until it is needed
  };

  Dictionary& dictionary_;
  size_t depth_;
  std::vector<Zone> zones_;
};

bool Correlator::wants(const Block& block) {
  return (block.header.flags & kBlockThreadEnded) != 0 ||
         std::any_of(block.palette.begin(), block.palette.end(), is_step);
}

void Correlator::read_text(Step& step, std::string_view text) {
  const EventKind kind = step.kind();
  if (kind == EventKind::state || is_detail(kind) || kind == EventKind::begin_named ||
      step.is(Extension::span_attribute) || step.is(Extension::task_attribute) || GpuEvents::is_own(step)) {
    step.text = std::make_unique<std::string>(text);
    if (kind == EventKind::begin_named) step.label = context.writer.dictionary().with_name(step.label, text);
    return;
  }
  // Any other step's text starts with its fields. An allocation has only two, and like a wait, perhaps a path after
  // them.
  ByteReader in(as_bytes(text));
  if (step.is(Extension::stack)) {
    step.fields[0] = in.get_uint();
    step.path = traces_.path_of(as_text(in.rest()));
    step.text = std::make_unique<std::string>(traces_.text_of(as_text(in.rest())));
    return;
  }
  for (size_t field = 0; field < (kind == EventKind::allocate ? 2 : 3); ++field) step.fields[field] = in.get_uint();
  if (kind != EventKind::allocate && kind != EventKind::wait) return;
  const std::string_view frames = as_text(in.rest());
  step.path = traces_.path_of(frames);
  if (kind != EventKind::wait || step.path == 0) return;
  step.text = std::make_unique<std::string>(traces_.location_in(frames));
  locks_.classify(step, frames);
}

void Correlator::take_block(TrackIndex thread, const Block& block, const std::vector<OpenZone>& stack) {
  TrackWriter& writer = context.writer;
  writer.add_site_budget(block.header.events);
  locks_.note_thread(thread);
  const Track& known = writer.track_at(thread);
  if (known.joined_late) note_loss();
  if (known.resumed_at == block.header.start && !context.is_summarized)
    sequencer_.add({block.header.start, make_symbol(EventKind::rejoin), kNoLabel, thread, 0, kAfterGap});

  struct Entry {
    LabelId label;
    bool is_step;
  };
  std::vector<Entry> entries;
  entries.reserve(block.palette.size());
  std::optional<ZoneStack> zones;
  for (const Symbol symbol : block.palette) {
    entries.push_back({writer.label_of(site_of(symbol)), is_step(symbol)});
    if (kind_of(symbol) == EventKind::allocate && !zones) zones.emplace(writer, block, stack);
  }
  const Payload* next_payload = block.payloads.data();
  for (size_t event = 0; event < block.symbols.size(); ++event) {
    const Symbol symbol = block.palette[block.symbols[event]];
    const Entry& entry = entries[block.symbols[event]];
    const Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
    if (zones) zones->follow(kind_of(symbol), entry.label, payload.text);
    if (!entry.is_step) continue;
    Step step{block.times[event], symbol, entry.label, thread, 0, payload.number};
    if ((symbol & kHasText) != 0) read_text(step, payload.text);
    if (kind_of(symbol) == EventKind::allocate && step.path == 0) step.path = zones->path(traces_);
    sequencer_.add(std::move(step));
  }
  if ((block.header.flags & kBlockThreadEnded) != 0)
    sequencer_.add({block.header.end, make_symbol(EventKind::rejoin), kNoLabel, thread, 0, kThreadEnded});
}

void Correlator::take_site(const SiteRecord& site) {
  Dictionary& dictionary = context.writer.dictionary();
  if (site.name == kOverflowName)
    context.note_limit("the program has over 16,384 names of tasks and wrapped locks; later ones are '{}'", site.name);
  if (!site.unit.empty() && site.module.empty())
    units_.emplace(dictionary.add_name(site.name), dictionary.add_name(site.unit));
}

void Correlator::take_last_values(Bytes body) {
  const auto name_at = [&](uint32_t site) {
    return context.writer.dictionary().label(context.writer.label_of(site)).name;
  };
  for (ByteReader in(body); !in.done();) {
    const LastValueRecord record = LastValueRecord::read(in);
    if (in.ok() && kind_of(record.symbol) == EventKind::state && record.number > 0 && record.number < kMaxSites &&
        first_states_.size() < kMaxSites)
      first_states_.emplace_back(name_at(site_of(record.symbol)), name_at(static_cast<uint32_t>(record.number)));
  }
}

void Correlator::set_state(NameId variable, std::string_view value, uint32_t site, Nanos time, StateRows::Entry entry) {
  auto rows = states_.find(variable);
  if (rows == states_.end()) rows = states_.try_emplace(variable, context, context.text(variable), "state", time).first;
  const bool is_neutral = std::any_of(units_.lower_bound({variable, 0}), units_.upper_bound({variable, UINT32_MAX}),
                                      [&](const auto& each) { return context.text(each.second) == value; });
  if (!rows->second.has_value()) known_states_.insert(variable);
  rows->second.set(value, is_neutral, site, time, entry);
}

void Correlator::set_first_states(Nanos time) {
  for (const auto& [variable, value] : std::exchange(first_states_, {}))
    set_state(variable, context.text(value), 0, std::min(context.writer.stream().begin, time),
              StateRows::Entry::unknown);
}

void Correlator::forget(const Step& step, bool has_ended) {
  if (!has_ended) note_loss();
  pools_.finish_resize(step.thread, step.time);
  const bool is_after_gap = step.kind() == EventKind::rejoin && step.number == kAfterGap;
  const Nanos time = is_after_gap ? std::min(gap_from_, step.time) : step.time;
  locks_.forget(step.thread, time, has_ended);
  gpu_.forget(step.thread, time, has_ended);
  has_ended ? tasks_.forget(step.thread, time, true) : tasks_.cut(step.thread, time);
}

bool Correlator::take_extension(const Step& step, RepairPolicy policy) {
  if (step.is(Extension::resize) || step.is(Extension::resized)) return pools_.take_resize(step, policy);
  if (step.is(Extension::span_attribute)) return spans_.take_attribute(step, policy);
  if (step.is(Extension::task_attribute)) return tasks_.take_attribute(step, policy);
  if (step.is(Extension::discard)) pools_.discard(step);
  if (step.is(Extension::stack)) {
    if (const auto signal = static_cast<int64_t>(step.fields[0]); signal != 0) {
      context.writer.remark(
          remark_on_crash(context.writer.track_at(step.thread).name, signal, std::string(step.words())));
    } else {
      traces_.write_stack(step.thread, step.path, step.words(), step.time);
    }
  }
  if (GpuEvents::is_own(step)) gpu_.take(step, tasks_.context_of(step.thread));
  return true;
}

bool Correlator::take(const Step& step, RepairPolicy policy) {
  if (step.thread == kNoTrack) {
    take_without_thread(step);
    return true;
  }
  // What this step undoes may have been replaced in the summary by a later event, which it must not wait for.
  if (step.time < summarized_until_) policy = RepairPolicy::repair_now;
  const bool is_in_task = (step.symbol & kInTask) != 0;
  // A query can be limited to a state or a task, so allocations before and after this step must not be added together.
  if (step.kind() == EventKind::state || step.kind() == EventKind::task) pools_.flush();
  switch (step.kind()) {
    case EventKind::rejoin:
    case EventKind::cut: forget(step, step.number == kThreadEnded); break;
    case EventKind::problem:
      if (step.number == static_cast<int64_t>(Problem::resumed)) forget(step, false);
      break;
    case EventKind::acquire:
    case EventKind::share:
    case EventKind::release:
    case EventKind::notify:
    case EventKind::wait:
    case EventKind::waited:
    case EventKind::idled: locks_.take(step, tasks_.context_of(step.thread)); break;
    case EventKind::allocate:
    case EventKind::free:
      if (!pools_.take(step, step.path == 0 && is_in_task ? tasks_.path_in(step.thread) : step.path, policy))
        return false;
      break;
    case EventKind::state:
      set_state(context.name_of(step), step.words(), site_of(step.symbol), step.time, StateRows::Entry::observed);
      break;
    case EventKind::span: return spans_.take(step, policy);
    case EventKind::task: return tasks_.take(step, policy);
    case EventKind::flow:
      flows_.add(step, context.name_of(step), tasks_.context_of(step.thread), context.writer.stream().source.pid_space);
      break;
    case EventKind::extension: return take_extension(step, policy);
    default: break;
  }
  if (is_in_task) tasks_.take_inside(step);
  return true;
}

void Correlator::release(const std::function<void()>& release_steps) {
  if (has_past_) context.writer.set_earliest(begin());
  release_steps();
  context.writer.set_earliest(kStartOfTime);
}

void Correlator::catch_up(Nanos time) {
  time_ = std::max(time_, time);
  set_first_states(time_);
  release([&] { sequencer_.release(time_, take_); });
  pools_.flush();
  locks_.catch_up(time_);
  gpu_.catch_up(time_);
}

bool Correlator::make_room() {
  if (!sequencer_.is_full()) return false;
  set_first_states(context.writer.stream().end);
  release([&] { time_ = std::max(time_, sequencer_.make_room(take_)); });
  return true;
}

void Correlator::end(Nanos time) {
  finish_summary();
  set_first_states(time);
  release([&] { sequencer_.release(kEndOfTime, take_); });
  pools_.flush();
  locks_.end(time);
  spans_.end(time);
  gpu_.end(time);
}

}  // namespace kymo::derive
