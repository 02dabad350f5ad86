#include "client/formats/kymo/flow_joins.hpp"

#include <deque>
#include <map>

#include "client/analysis/scope_walk.hpp"
#include "client/capture/storage/chunk_scanner.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::formats {
namespace {

/// How long before its flow's begin a step may seem to come: on another core, and on another machine.
constexpr Nanos kSkewOfCores = 5 * kMicrosecond;
constexpr Nanos kSkewOfMachines = kSecond;

struct FlowEvent {
  uint64_t id = 0;
  Nanos time = 0;  // in the merged capture
  uint32_t name = 0;
  uint32_t capture = 0;
  TrackIndex track{0};
  Phase phase = Phase::begin;
};

class Joiner {
 public:
  explicit Joiner(const std::vector<MergedCapture>& captures) : captures_(captures) {
    joins_.outdated.resize(captures.size());
  }

  /// Collects a capture's flow events. Returns false if it was cancelled.
  bool read(uint32_t capture, const OnProgress& on_progress) {
    const Run& run = captures_[capture].run;
    std::map<std::pair<uint32_t, uint32_t>, TrackIndex> threads;  // by stream and id
    for (const TrackIndex track_index : run.snapshot->tracks.indices()) {
      const Track& track = *run.snapshot->tracks[track_index];
      if (track.kind == TrackKind::zones) threads[{track.stream, track.id}] = track_index;
    }
    ChunkScanner scanner(run.capture->store, sizeof(Preamble));
    Chunk chunk;
    Block block;
    std::optional<Problem> skipped;
    for (uint64_t offset = 0; scanner.next(chunk, offset, skipped) && offset < run.snapshot->bytes;) {
      if (chunk.header.kind != ChunkKind::block) continue;
      const auto thread = threads.find({chunk.header.stream, ByteReader(chunk.body).get_uint32()});
      if (thread != threads.end() && block.decode(chunk.body)) read_block(capture, thread->second, block);
      if (!on_progress(static_cast<double>(offset) / static_cast<double>(run.snapshot->bytes))) return false;
    }
    return true;
  }

  FlowJoins join() {
    std::stable_sort(events_.begin(), events_.end(), [](const FlowEvent& left, const FlowEvent& right) {
      return std::tie(left.name, left.id, left.time) < std::tie(right.name, right.id, right.time);
    });
    for (auto first = events_.begin(); first != events_.end();) {
      const auto last = std::find_if(first, events_.end(), [&](const FlowEvent& each) {
        return each.name != first->name || each.id != first->id;
      });
      if (std::any_of(first, last, [&](const FlowEvent& each) { return each.capture != first->capture; }))
        join_one_id(first, last);
      first = last;
    }
    for (uint32_t capture = 0; capture < captures_.size(); ++capture) move_to_tasks(capture);
    return std::move(joins_);
  }

 private:
  using Iterator = std::deque<FlowEvent>::iterator;

  struct Flow {
    uint32_t first_capture = 0;
    FlowEvent last;
  };

  void read_block(uint32_t capture, TrackIndex track_index, const Block& block) {
    if (std::ranges::none_of(block.palette, [](Symbol symbol) { return kind_of(symbol) == EventKind::flow; })) return;
    const Run& run = captures_[capture].run;
    Dictionary& dictionary = run.capture->dictionary;
    const Payload* next_payload = block.payloads.data();
    for (size_t event = 0; event < block.symbols.size(); ++event) {
      const Symbol symbol = block.palette[block.symbols[event]];
      const Payload payload = has_payload(symbol) ? *next_payload++ : Payload{};
      if (kind_of(symbol) != EventKind::flow) continue;
      const uint64_t phase = ByteReader(as_bytes(payload.text)).get_uint();
      if (phase > static_cast<uint64_t>(Phase::end)) continue;
      const Label& label =
          dictionary.label(dictionary.label_of(run.snapshot->tracks[track_index]->stream, site_of(symbol)));
      const auto [name, is_new] = numbers_.try_emplace(dictionary.text(label.name), names_.size());
      if (is_new) names_.push_back(name->first);
      events_.push_back({static_cast<uint64_t>(payload.number), block.times[event] + captures_[capture].shift,
                         name->second, capture, track_index, static_cast<Phase>(phase)});
    }
  }

  /// Goes through the events of one name and id, in order of time.
  void join_one_id(const Iterator& first, const Iterator& last) {
    std::deque<Flow> flows;
    std::map<uint32_t, Flow*> latest;  // by capture: the flow that it last had an event of
    const auto is_open = [](const Flow* flow) { return flow != nullptr && flow->last.phase != Phase::end; };
    for (auto event = first; event != last; ++event) {
      Flow* flow = latest[event->capture];
      if (event->phase != Phase::begin && !is_open(flow)) {
        flow = nullptr;
        for (const auto& [capture, other] : latest) {
          if (is_open(other) && (flow == nullptr || other->last.time > flow->last.time)) flow = other;
        }
        if (flow == nullptr && !bring_begin_forward(event, last)) {
          latest[event->capture] = &flows.emplace_back(Flow{event->capture, *event});
          continue;
        }
      }
      if (event->phase == Phase::begin) {
        Flow*& own = latest[event->capture];
        // On its own, the capture could not know that another capture had continued its last flow.
        if (own != nullptr && own->last.capture != event->capture) outdate_repair(*event);
        if (own != nullptr && own->first_capture == event->capture) own->last.phase = Phase::end;
        own = &flows.emplace_back(Flow{event->capture, *event});
        continue;
      }
      if (flow->last.capture != event->capture) add_arrow(flow->last, *event);
      flow->last = *event;
      latest[event->capture] = flow;
    }
  }

  /// Handles a step that has no flow: if another capture has a begin just after it, moves that begin in front of it.
  bool bring_begin_forward(const Iterator& step, const Iterator& last) {
    constexpr ptrdiff_t kFarthest = 64;
    const auto end = step + std::min(last - step, kFarthest);
    const auto begin = std::find_if(step, end, [](const FlowEvent& each) { return each.phase == Phase::begin; });
    if (begin == end || begin->capture == step->capture) return false;
    const bool has_one_clock = captures_[begin->capture].clock == captures_[step->capture].clock;
    if (begin->time - step->time > (has_one_clock ? kSkewOfCores : kSkewOfMachines)) return false;
    if (!has_one_clock) joins_.greatest_skew = std::max(joins_.greatest_skew, begin->time - step->time);
    std::rotate(step, begin, begin + 1);
    return true;
  }

  [[nodiscard]] Nanos own_time(const FlowEvent& event) const { return event.time - captures_[event.capture].shift; }

  void outdate_repair(const FlowEvent& event) { joins_.outdated[event.capture].repairs.insert(own_time(event)); }

  void add_arrow(const FlowEvent& from, const FlowEvent& to) {
    const std::string name(names_[to.name].substr(0, CausalLink::kLongestName));
    joins_.outdated[to.capture].arrows.emplace(own_time(to), name);
    outdate_repair(to);
    joins_.arrows.push_back(
        {name, {from.capture, from.track, std::min(from.time, to.time)}, {to.capture, to.track, to.time}});
  }

  /// Moves the ends of arrows from their threads to the tasks that those were running.
  void move_to_tasks(uint32_t capture) {
    const Run& run = captures_[capture].run;
    Reader reader(*run.capture);
    const Dictionary& dictionary = reader.dictionary();
    const std::optional<NameId> running = dictionary.find_name(name_of_state(RunState::running));
    const Scope states = scope_for(TrackKind::task_states, *run.snapshot, {});
    if (!running || states.tracks.empty()) return;
    std::multimap<std::pair<TrackIndex, Nanos>, FlowJoins::End*> ends;  // by thread, and time in that capture
    for (FlowJoins::Arrow& arrow : joins_.arrows) {
      for (FlowJoins::End* end : {&arrow.from, &arrow.to}) {
        if (end->capture == capture) ends.emplace(std::pair(end->track, end->time - captures_[capture].shift), end);
      }
    }
    if (ends.empty()) return;
    visit_calls(reader, *run.snapshot, states, *running, {}, [&](TrackIndex track_index, const FoundZone& zone, bool) {
      const TrackIndex thread = dictionary.site_of_label(zone.label).track.value_or(kNoTrack);
      const TrackIndex task = run.snapshot->tracks[track_index]->parent;
      if (task == kNoTrack) return;
      const auto last = ends.lower_bound({thread, zone.end});
      for (auto each = ends.lower_bound({thread, zone.begin}); each != last; ++each) each->second->track = task;
    });
  }

  const std::vector<MergedCapture>& captures_;
  std::map<std::string_view, uint32_t> numbers_;
  std::vector<std::string_view> names_;
  std::deque<FlowEvent> events_;
  FlowJoins joins_;
};

}  // namespace

std::optional<FlowJoins> join_flows(const std::vector<MergedCapture>& captures, const OnProgress& on_progress) {
  Joiner joiner(captures);
  for (uint32_t capture = 0; capture < captures.size(); ++capture) {
    const auto report = [&](double done) {
      return on_progress((capture + done) / static_cast<double>(captures.size()));
    };
    if (!joiner.read(capture, report)) return std::nullopt;
  }
  return joiner.join();
}

}  // namespace kymo::formats
