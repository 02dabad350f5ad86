#include "client/formats/kymo/flow_joins.hpp"

#include "client/analysis/scope_walk.hpp"
#include "client/capture/storage/chunk_scanner.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::formats {
namespace {

/// How long before its flow's begin a step may seem to come: on another core, and on another machine.
constexpr Nanos kSkewOfCores = 5 * kMicrosecond;
constexpr Nanos kSkewOfMachines = kSecond;

using FlowEvents = std::vector<FlowEvent>;

/// If the events are of a unique flow, moves its begin to the front and its end to the back, and returns true.
bool order_unique_flow(const std::vector<MergedCapture>& captures, FlowEvents& events) {
  if (std::ranges::count(events, Phase::begin, &FlowEvent::phase) != 1 ||
      std::ranges::count(events, Phase::end, &FlowEvent::phase) > 1)
    return false;
  const FlowEvent begin = *std::ranges::find(events, Phase::begin, &FlowEvent::phase);
  const auto end = std::ranges::find(events, Phase::end, &FlowEvent::phase);
  const auto is_surely_before = [&](const FlowEvent& one, const FlowEvent& other) {
    return captures[one.capture].clock == captures[other.capture].clock && one.time < other.time - kSkewOfCores;
  };
  if (std::ranges::any_of(events, [&](const FlowEvent& each) {
        return is_surely_before(each, begin) || (end != events.end() && is_surely_before(*end, each));
      }))
    return false;
  std::ranges::stable_sort(events, {}, &FlowEvent::phase);
  return true;
}

class Joiner {
 public:
  Joiner(const std::vector<MergedCapture>& captures, const std::vector<std::string_view>& names)
      : captures_(captures), names_(names) {
    joins_.outdated.resize(captures.size());
  }

  void add(FlowEvents& events) {
    order_unique_flow(captures_, events);
    join_one_id(events.begin(), events.end());
  }

  FlowJoins finish() {
    for (uint32_t capture = 0; capture < captures_.size(); ++capture) move_to_tasks(capture);
    return std::move(joins_);
  }

 private:
  using Iterator = FlowEvents::iterator;

  struct Flow {
    uint32_t first_capture = 0;
    FlowEvent last;
  };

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
    std::rotate(step, begin, begin + 1);
    return true;
  }

  void outdate_repair(const FlowEvent& event) { joins_.outdated[event.capture].repairs.insert(event.own_time); }

  void add_arrow(const FlowEvent& from, const FlowEvent& to) {
    const std::string name(names_[to.name].substr(0, CausalLink::kLongestName));
    joins_.outdated[to.capture].arrows.emplace(to.own_time, name);
    outdate_repair(to);
    if (captures_[from.capture].clock != captures_[to.capture].clock)
      joins_.greatest_skew = std::max(joins_.greatest_skew, from.time - to.time);
    joins_.arrows.push_back({name,
                             {from.capture, from.track, std::min(from.time, to.time), from.own_time},
                             {to.capture, to.track, to.time, to.own_time}});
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
        if (end->capture == capture) ends.emplace(std::pair(end->track, end->own_time), end);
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
  const std::vector<std::string_view>& names_;
  FlowJoins joins_;
};

}  // namespace

std::optional<SharedFlows> SharedFlows::read(const std::vector<MergedCapture>& captures,
                                             const OnProgress& on_progress) {
  SharedFlows flows;
  const double share = 1 / static_cast<double>(captures.size());
  for (uint32_t capture = 0; capture < captures.size(); ++capture) {
    if (!flows.read_capture(captures[capture].run, capture,
                            part_of(on_progress, share * capture, share * (capture + 1))))
      return std::nullopt;
  }
  std::stable_sort(flows.events_.begin(), flows.events_.end(), [](const FlowEvent& left, const FlowEvent& right) {
    return std::tie(left.name, left.id) < std::tie(right.name, right.id);
  });
  return flows;
}

bool SharedFlows::read_capture(const Run& run, uint32_t capture, const OnProgress& on_progress) {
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
    if (thread != threads.end() && run.capture->dictionary.clocks.decode(chunk.header.stream, chunk.body, block))
      read_block(run, capture, thread->second, block);
    if (!on_progress(static_cast<double>(offset) / static_cast<double>(run.snapshot->bytes))) return false;
  }
  return true;
}

void SharedFlows::read_block(const Run& run, uint32_t capture, TrackIndex track_index, const Block& block) {
  if (std::ranges::none_of(block.palette, [](Symbol symbol) { return kind_of(symbol) == EventKind::flow; })) return;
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
    events_.push_back({static_cast<uint64_t>(payload.number), block.times[event], 0, name->second, capture, track_index,
                       static_cast<Phase>(phase)});
  }
}

void SharedFlows::visit_ids(const std::vector<MergedCapture>& captures,
                            const std::function<void(std::vector<FlowEvent>&)>& visit) const {
  FlowEvents events;
  for (auto first = events_.begin(), last = first; first != events_.end(); first = last) {
    last = std::find_if(first, events_.end(),
                        [&](const FlowEvent& each) { return each.name != first->name || each.id != first->id; });
    if (first->capture == std::prev(last)->capture) continue;
    events.assign(first, last);
    for (FlowEvent& each : events) each.time = captures[each.capture].move(each.own_time);
    std::ranges::stable_sort(events, {}, &FlowEvent::time);
    visit(events);
  }
}

std::vector<Passage> SharedFlows::certain_passages(const std::vector<MergedCapture>& captures) const {
  std::vector<Passage> passages;
  const auto add = [&](const FlowEvent& from, const FlowEvent& to) {
    const Passage passage{captures[from.capture].clock, captures[to.capture].clock, from.time, to.time};
    if (passage.from != passage.to) passages.push_back(passage);
  };
  visit_ids(captures, [&](FlowEvents& events) {
    if (!order_unique_flow(captures, events)) return;
    for (const FlowEvent& each : std::span(events).subspan(1)) {
      add(events.front(), each);
      if (events.back().phase == Phase::end) add(each, events.back());
    }
  });
  return passages;
}

FlowJoins SharedFlows::join(const std::vector<MergedCapture>& captures) const {
  Joiner joiner(captures, names_);
  visit_ids(captures, [&](FlowEvents& events) { joiner.add(events); });
  return joiner.finish();
}

}  // namespace kymo::formats
