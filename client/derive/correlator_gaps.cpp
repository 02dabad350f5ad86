// The part of Correlator that deals with time that was not recorded: before a late join, in a gap, and in a pause.
//
// Whatever is open when such a time starts is cut there, unfinished, unless a summary says that it has lasted. What
// else the summary lists becomes steps, which take their place among the others by their true times.
#include "client/derive/correlator.hpp"

namespace kymo::derive {
namespace {

/// A server numbers its threads from 1. This id stands for those that have no block in the capture.
constexpr uint32_t kEarlierThreadsId = 0;
/// The field of a summary's allocation that has its thread's id, until the step is processed.
constexpr size_t kThreadIdField = 2;

}  // namespace

void Correlator::note_gap() {
  note_loss();
  context.is_summarized = false;
  gap_from_ = time_;
  gpu_.note_gap();
}

void Correlator::note_block(Bytes body) {
  if (!context.is_summarized) return;
  ByteReader in(body);
  const BlockHeader header = BlockHeader::read(in);
  const TrackIndex thread = in.ok() ? context.writer.find_thread(header.thread) : kNoTrack;
  if (thread != kNoTrack && context.writer.track_at(thread).next_sequence <= header.sequence)
    sequencer_.add({context.writer.mapped(header.start), make_symbol(EventKind::rejoin), kNoLabel, thread});
}

void Correlator::take_pause(Nanos time) {
  sequencer_.add({time, make_symbol(EventKind::cut), kNoLabel, kNoTrack});
}

void Correlator::pause(Nanos time) {
  note_loss();
  locks_.cut_all(time);
  tasks_.cut_all(time);
  spans_.cut_except({}, time);
  cut_states_except({}, time);
  pools_.write_off_at_pause(time);
  gpu_.note_gap();
}

void Correlator::cut_states_except(const std::set<NameId>& kept, Nanos time) {
  std::erase_if(known_states_, [&](NameId variable) {
    if (kept.contains(variable)) return false;
    states_.at(variable).cut(time);
    return true;
  });
}

bool Correlator::take_summary(Bytes body) {
  if ((ByteReader(body).get_uint() & kSummaryFirst) != 0) finish_summary();
  if (!summary_) summary_.emplace();
  const bool is_valid = summary_->take(body);
  if (summary_->has_all_chunks()) finish_summary();
  return is_valid;
}

void Correlator::finish_summary() {
  if (!summary_) return;
  // The steps from before the gap come first, since the summary includes their effect.
  release([&] { sequencer_.release(kEndOfTime, take_); });
  note_loss();
  context.is_summarized = has_past_ = true;
  summary_->report_unknowns(context.writer);

  std::vector<SummaryRecord>& records = summary_->records;
  const bool is_join = context.writer.stream().events == 0;
  for (SummaryRecord& record : records) {
    record.time = context.writer.mapped(record.time);
    // Live memory is whole only from the history's start on, since blocks that were freed before are not listed.
    if (is_join && topic_of(record.symbol) == SummaryTopic::blocks)
      record.time = std::max(record.time, context.writer.mapped(summary_->header.complete_until));
  }
  if (summary_->header.paused_at != 0)
    records.push_back({make_symbol(EventKind::cut), context.writer.mapped(summary_->header.paused_at)});
  std::ranges::stable_sort(records, {}, &SummaryRecord::time);
  tasks_.cut_all(time_);
  restore_locks(records);
  restore_others(records);
  summary_.reset();
  context.writer.flush();
}

Step Correlator::step_of(const SummaryRecord& record, TrackIndex thread) {
  Step step{record.time, record.symbol, context.writer.label_of(site_of(record.symbol)), thread, 0, record.number};
  if ((record.symbol & kHasText) != 0) read_text(step, record.text);
  return step;
}

TrackIndex Correlator::thread_for(uint32_t id, uint32_t system_id, std::string_view name) {
  TrackWriter& writer = context.writer;
  if (const TrackIndex known = writer.find_thread(id); known != kNoTrack) return known;
  const TrackRecord record{.id = id, .system_id = system_id, .start = writer.stream().end, .name = std::string(name)};
  writer.write(ChunkKind::track, [&](Buffer& body) { record.write(body); });
  return writer.find_thread(id);
}

void Correlator::restore_locks(std::span<const SummaryRecord> records) {
  using enum EventKind;
  std::unordered_map<int64_t, Nanos> released;  // by threads that did not hold them
  for (const SummaryRecord& record : records) {
    if (kind_of(record.symbol) == EventKind::release) released[record.number] = record.time;
  }
  std::map<TrackIndex, std::vector<Step>> listed;
  for (const SummaryRecord& record : records) {
    if (kind_of(record.symbol) != rejoin || record.is_end()) continue;
    ByteReader in(as_bytes(record.text));
    const uint32_t system_id = in.get_uint32();
    const std::string_view name = in.get_text();
    const TrackIndex thread = in.ok() ? thread_for(record.thread, system_id, name) : kNoTrack;
    if (thread == kNoTrack) continue;
    std::vector<Step>& steps = listed[thread];
    steps.clear();
    for (SummaryRecord each; !in.done();) {
      each = SummaryRecord::read(in, each);
      const EventKind kind = kind_of(each.symbol);
      SummaryRecord mapped = each;
      mapped.time = context.writer.mapped(each.time);
      const auto undone = kind == acquire ? released.find(each.number) : released.end();
      if (!in.ok() || (undone != released.end() && undone->second > mapped.time)) continue;
      if (kind == acquire || kind == share || kind == wait || kind == EventKind::release)
        steps.push_back(step_of(mapped, thread));
    }
  }
  locks_.reconcile(listed, time_);
  for (auto& [thread, steps] : listed) {
    for (Step& step : steps) sequencer_.add(std::move(step));
  }
}

void Correlator::restore_others(std::span<const SummaryRecord> records) {
  using enum EventKind;
  std::set<NameId> kept_states;
  std::set<NamedId> kept_spans;
  for (const SummaryRecord& record : records) {
    const EventKind kind = kind_of(record.symbol);
    if (kind != state && kind != span && kind != allocate && kind != free && kind != cut) continue;
    Step step = step_of(record, kNoTrack);
    const NameId name = context.name_of(step);
    // An event that was received before the gap, and is still the latest, needs no step.
    if (!record.is_missed && kind != cut) {
      if (record.is_end() || (kind == allocate && pools_.set_aside(step))) continue;
      if (kind == state && known_states_.contains(name) && kept_states.insert(name).second) continue;
      if (kind == span && spans_.is_open({name, step.key()}) && kept_spans.insert({name, step.key()}).second) continue;
    }
    if (kind == allocate) step.fields[kThreadIdField] = record.thread;
    if (kind == allocate && step.path == 0) {
      step.path = traces_.inside(0, context.writer.dictionary().with_name(kNoLabel, "(unknown zones)"));
      if (record.zone != 0) step.path = traces_.inside(step.path, context.writer.label_of(record.zone));
    }
    if (kind == span) spans_.expect_from_summary({name, step.key()}, step.time);
    summarized_until_ = std::max(summarized_until_, step.time);
    sequencer_.add(std::move(step));
  }
  cut_states_except(kept_states, time_);
  spans_.cut_except(kept_spans, time_);
  pools_.free_all_but_set_aside(time_);
}

void Correlator::take_without_thread(const Step& step) {
  // These steps are in order, and need not wait for any other thread's.
  constexpr RepairPolicy kAtOnce = RepairPolicy::repair_now;
  const EventKind kind = step.kind();
  if (kind == EventKind::cut) return pause(step.time);
  if (kind == EventKind::span) return static_cast<void>(spans_.take(step, kAtOnce));
  if (kind == EventKind::state) {
    pools_.flush();
    return set_state(context.name_of(step), step.words(), site_of(step.symbol), step.time, StateRows::Entry::unknown);
  }
  TrackIndex thread = kNoTrack;
  if (kind == EventKind::allocate) {
    thread = context.writer.find_thread(static_cast<uint32_t>(step.fields[kThreadIdField]));
    if (thread == kNoTrack) thread = thread_for(kEarlierThreadsId, kFirstMadeUpId, "(earlier threads)");
    if (thread == kNoTrack) return;
  }
  pools_.take({std::max(step.time, begin()), step.symbol, step.label, thread, step.path, step.number, step.fields},
              step.path, kAtOnce);
}

}  // namespace kymo::derive
