#include "server/encode/encoder.hpp"

#include <algorithm>

#include "server/platform/threads.hpp"

namespace kymo::server {
namespace {

/// Up to this depth every block is a checkpoint: it carries its thread's whole stack. That costs a few bytes, and lets
/// a late reader start almost anywhere. A deeper stack is written once in kEventsPerStoredLevel events per level.
constexpr uint32_t kCheapDepth = 64;
constexpr uint64_t kEventsPerStoredLevel = 4;

/// A thread may be preempted between a zone's begin and its renaming.
constexpr Nanos kLongestWaitForName = 50 * kMillisecond;

constexpr size_t kThreadInfoBytes = sizeof(Lane::name) + 2 * kMaxVarintBytes;

/// Gives `copy` the lane's read position, with which to look ahead.
void copy_reading(const Lane& lane, Lane& copy) {
  copy.hot.cursor = __atomic_load_n(&lane.hot.cursor, __ATOMIC_ACQUIRE);
  copy.read_page = lane.read_page;
  copy.read_position = lane.read_position;
}

/// Whether the thread has so far written no more after `unread` than details of its innermost zone.
bool is_last_word(Lanes& lanes, const Lane& lane, const Lanes::Unread& unread) {
  if (!unread.sealed) return true;
  Lane copy{};
  copy_reading(lane, copy);
  lanes.consume(copy, unread, unread.events.size());
  const Lanes::Unread next = lanes.unread(copy);
  return !next.sealed && ThreadEncoder::has_only_details(next.events);
}

void set_name(Lane& lane, std::string_view name) {
  lane.name = {};
  ByteWriter out({reinterpret_cast<uint8_t*>(lane.name.data()), lane.name.size() - 1});
  out.put_bytes(as_bytes(name));
  if (lane.is_for_interrupts) out.put_bytes(as_bytes(" (interrupts)"));
}

size_t workspace_bound(size_t checkpoint_bound) {
  return checkpoint_bound + BlockWriter::scratch_bound(checkpoint_bound) + BlockWriter::chunk_bound(checkpoint_bound);
}

}  // namespace

Encoder::Encoder(Lanes& lanes, Clock& clock, Sites& sites, History& history, Hitches& hitches, Nanos min_duration)
    : lanes_(lanes),
      clock_(clock),
      sites_(sites),
      history_(history),
      hitches_(hitches),
      min_duration_(min_duration),
      workspace_count_(std::clamp(process_cores(), kLeastWorkspaces, kMostWorkspaces)) {
  ok_ = reserve_lane(0) && workspaces_[0].prepare();
}

bool Encoder::Scratch::prepare() {
  constexpr size_t kUsualCheckpointBytes = size_t{8} << 10U;
  // A BlockWriter starts as zeros.
  if (writer == nullptr) writer = static_cast<BlockWriter*>(map_memory(sizeof(BlockWriter)));
  return writer != nullptr && bytes.reserve(workspace_bound(kUsualCheckpointBytes));
}

void Encoder::open(Lane& lane, bool inside_zones) {
  LaneState& state = state_of(lane);
  const Lock lock(state.mutex);
  lane.read_page = lane.write_page;
  lane.read_position = 0;
  lane.system_thread = static_cast<uint32_t>(current_thread_id());
  set_name(lane, thread_name().data());
  state.sequence = 0;
  state.opened_at = now();
  state.renamed = false;
  state.events.prepare();
  if (inside_zones) state.events.expect_stray_ends();
  new (lane.encode_positions.data()) EncodePosition{0, 0, state.opened_at, 0, 0, Lanes::next_event(lane)};
  lane.encode_positions[1].chunks = EncodePosition::kUnfinished;
  keep_store_order();
  lane.thread = ++thread_count_;
}

void Encoder::rename(Lane& lane, std::string_view name) {
  LaneState& state = state_of(lane);
  const Lock lock(state.mutex);
  set_name(lane, name);
  state.renamed = true;
}

/// Stores the lane's read position in its current EncodePosition, also when no block has been written.
void Encoder::note_reading(Lane& lane) {
  const LaneState& state = state_of(lane);
  keep_store_order();
  lane.encode_positions[state.sequence % 2].reading = Lanes::next_event(lane) | uint64_t{state.events.held()} << 32U;
}

void Encoder::update_clock(bool has_just_resumed) {
  const auto waiting_events = [&](VisitTicks visit) {
    for (uint32_t index = 0; index < lanes_.count(); ++index) visit_waiting_events(lanes_[index], visit);
  };
  clock_.update(waiting_events, has_just_resumed);
}

void Encoder::visit_waiting_events(const Lane& lane, VisitTicks visit) {
  const Lock lock(state_of(lane).mutex);
  if (lane.thread == 0) return;
  // A copy of the lane's read position is moved through the pages, so that the events stay unread.
  Lane copy{};
  copy_reading(lane, copy);
  for (std::optional<Ticks> previous;;) {
    const Lanes::Unread unread = lanes_.unread(copy);
    visit_ticks(unread.events, previous, visit);
    if (lanes_.consume(copy, unread, unread.events.size()) == 0) return;
  }
}

Encoder::Progress Encoder::help(Lane& lane) {
  // A begin that waits for its name moves to the start of the page, unless it has too many details for that.
  constexpr size_t kMostMovedBytes = 1024;
  for (const Reach reach : {Reach::all_but_unnamed, Reach::everything}) {
    const Progress progress = encode_as_helper(lane, reach);
    if (progress != Progress::done) return progress;
    const Lock lock(state_of(lane).mutex);
    const Lanes::Unread waiting = lanes_.unread(lane);
    if (waiting.sealed || waiting.events.size() > kMostMovedBytes) continue;
    lanes_.rewind(lane);
    note_reading(lane);
    lanes_.put_back(lane, waiting.events);
    return progress;
  }
  return Progress::more;
}

void Encoder::rewind_if_read(Lane& lane) {
  Mutex& mutex = state_of(lane).mutex;
  if (!mutex.try_lock()) return;
  if (const Lanes::Unread unread = lanes_.unread(lane); !unread.sealed && unread.events.empty()) {
    lanes_.rewind(lane);
    note_reading(lane);
  }
  mutex.unlock();
}

void Encoder::close(Lane& lane) {
  history_.room().wait_until([&] {
    Progress progress = Progress::more;
    while (progress == Progress::more) progress = encode_as_helper(lane, Reach::thread_end);
    return progress == Progress::done;
  });
}

Encoder::Progress Encoder::encode_as_helper(Lane& lane, Reach reach) {
  update_clock();
  const Lock lock(state_of(lane).mutex);
  return encode_in_any_workspace(lane, reach);
}

bool Encoder::encode_in_pool(uint32_t& lane_index) {
  update_clock();
  const uint32_t count = lanes_.count();
  for (uint32_t tries = 0; tries < count; ++tries) {
    lane_index = (lane_index + 1) % count;
    Lane& lane = lanes_[lane_index];
    if (!state_of(lane).mutex.try_lock()) continue;
    const bool has_encoded = lane.thread != 0 && lanes_.unread(lane).sealed &&
                             encode_in_any_workspace(lane, Reach::full_pages) != Progress::blocked &&
                             !state_of(lane).events.awaits_name();
    state_of(lane).mutex.unlock();
    if (has_encoded) return true;
  }
  return false;
}

Encoder::Scratch* Encoder::try_lock_workspace() {
  for (Scratch& workspace : std::span(workspaces_).first(workspace_count_)) {
    if (!workspace.mutex.try_lock()) continue;
    if (workspace.prepare()) return &workspace;
    workspace.mutex.unlock();
    break;
  }
  return nullptr;
}

Encoder::Progress Encoder::encode_in_any_workspace(Lane& lane, Reach reach) {
  Scratch* workspace = try_lock_workspace();
  for (size_t index = lane.thread % workspace_count_; workspace == nullptr; index = 0) {
    workspaces_[index].mutex.lock();
    if (workspaces_[index].prepare()) {
      workspace = &workspaces_[index];
    } else {
      workspaces_[index].mutex.unlock();
    }
  }
  const Progress progress = encode_block(lane, reach, *workspace);
  workspace->mutex.unlock();
  return progress;
}

Encoder::Progress Encoder::try_encode(Lane& lane, Reach reach) {
  Mutex& mutex = state_of(lane).mutex;
  if (!mutex.try_lock()) return Progress::blocked;
  Progress progress = Progress::done;
  if (lane.thread != 0) {
    Scratch* workspace = try_lock_workspace();
    progress = workspace != nullptr ? encode_block(lane, reach, *workspace) : Progress::blocked;
    if (workspace != nullptr) workspace->mutex.unlock();
  }
  mutex.unlock();
  return progress;
}

Encoder::Progress Encoder::encode_full_pages() {
  update_clock();
  Progress overall = Progress::blocked;
  for (uint32_t index = 0; index < lanes_.count(); ++index) {
    if (try_encode(lanes_[index], Reach::full_pages) == Progress::more) overall = Progress::more;
  }
  return lanes_.sealed_pages() == 0 ? Progress::done : overall;
}

Encoder::Progress Encoder::encode_until(Nanos time, bool is_flush) {
  update_clock();
  Progress overall = Progress::done;
  for (uint32_t index = 0; index < lanes_.count(); ++index) {
    LaneState& state = lane_states_[index];
    if (state.complete_until >= time) continue;
    Progress progress = try_encode(lanes_[index], is_flush ? Reach::everything : Reach::all_but_unnamed);
    if (progress != Progress::done && state.mutex.try_lock()) {
      // A busy thread always has more, but it is enough to have passed `time`.
      if (state.time >= time) progress = Progress::done;
      state.mutex.unlock();
    }
    if (progress == Progress::done) {
      state.complete_until = time;
    } else if (overall != Progress::more) {
      overall = progress;
    }
  }
  if (overall == Progress::done) clock_.note_encoded_until(time);
  return overall;
}

Encoder::Plan Encoder::plan(const LaneState& state, Scratch& workspace) const {
  const uint32_t depth = state.events.depth();
  const bool requested = state.sequence != 0 && (state.renamed || state.checkpoint_requests != checkpoint_requests_);
  const bool due = depth <= kCheapDepth || state.events_since_checkpoint >= kEventsPerStoredLevel * depth;
  const size_t bound = kThreadInfoBytes + state.events.checkpoint_bound();

  Plan result;
  result.checkpoint = (requested || due) && bound <= std::min(history_.capacity(), kMaxStreamChunkBytes) / 2 &&
                      workspace.bytes.reserve(workspace_bound(bound));
  result.even_if_empty = requested && result.checkpoint;
  result.checkpoint_bound = result.checkpoint ? bound : 0;
  result.chunk_bound = BlockWriter::chunk_bound(result.checkpoint_bound);
  return result;
}

/// Returns true when it has taken all that is within reach.
bool Encoder::fill_block(Lane& lane, Reach reach, Scratch& workspace, FinishedPages& finished) {
  const auto on_timing = [&](const ThreadEncoder::Timing& timing) {
    const EventKind kind = kind_of(timing.symbol);
    const std::string_view name = kind == EventKind::begin_named ? timing.name : sites_.name(site_of(timing.symbol));
    kind == EventKind::frame ? hitches_.check_frame(name, timing.end, lanes_.epoch(), timing.begin)
                             : hitches_.check_zone(name, timing.begin, timing.end);
  };
  const auto add_to_digest = [&](const SummaryRecord& record) {
    const bool is_of_memory =
        topic_of(record.symbol) == SummaryTopic::blocks || kind_of(record.symbol) == EventKind::extension;
    if (!is_of_memory || history_.summarizes_blocks()) workspace.digest.add(record, sites_);
  };
  const Callback<const SummaryRecord&> on_lasting(add_to_digest);
  ThreadEncoder::Tools tools{*workspace.writer,       clock_,    min_duration_,
                             hitches_.least_budget(), on_timing, history_.has_summary() ? &on_lasting : nullptr};
  ThreadEncoder& events = state_of(lane).events;
  const Nanos started = now();  // before any events are read, since this thread may be held up too
  // Where the block ends with a page, the name for that page's last begin is at the start of the next.
  const auto take_leading_name = [&] {
    if (!renames_zones.load(std::memory_order_relaxed)) return;
    const Bytes name = ThreadEncoder::up_to_name(lanes_.unread(lane).events);
    lanes_.consume(lane, {name, false}, events.encode(name, tools));
  };
  for (Offset& page : finished) {
    const Lanes::Unread unread = lanes_.unread(lane);
    if (!unread.sealed && reach == Reach::full_pages) {
      take_leading_name();
      return true;
    }
    if (renames_zones.load(std::memory_order_relaxed)) {
      const bool may_wait = reach <= Reach::all_but_unnamed && lanes_.recording() && is_last_word(lanes_, lane, unread);
      tools.names_due_after = may_wait ? started - kLongestWaitForName : kEndOfTime;
    }
    const size_t size = events.encode(unread.events, tools);
    page = lanes_.consume(lane, unread, size);
    if (size != unread.events.size()) return events.awaits_name();
    if (!unread.sealed) return true;
  }
  take_leading_name();
  return false;
}

/// Completes the digest of the block that is in the workspace, and writes it.
void Encoder::put_digest(const Lane& lane, Scratch& workspace, MutableBytes scratch, ByteWriter& out) {
  for (const LastValueRecord& last : workspace.writer->last_values())
    workspace.digest.add({last.symbol, last.time, last.number}, sites_);
  if (ThreadLocks& locks = state_of(lane).events.locks(); locks.has_change()) {
    ByteWriter text(scratch.first(kThreadInfoBytes + ThreadLocks::kMostBytes));
    workspace.digest.add(locks.take_change(workspace.writer->time(), lane.system_thread, lane.name.data(), text),
                         sites_);
  }
  workspace.digest.finish(lane.thread, sites_, scratch, out);
}

Encoder::Progress Encoder::encode_block(Lane& lane, Reach reach, Scratch& workspace) {
  LaneState& state = state_of(lane);
  const bool paused = !lanes_.recording();
  const Lanes::Unread first = lanes_.unread(lane);
  const Plan planned = plan(state, workspace);
  const bool has_work = !first.events.empty() || planned.even_if_empty || state.events.is_holding() ||
                        (paused && state.events.depth() != 0);
  if (!first.sealed && (reach == Reach::full_pages || (reach != Reach::thread_end && !has_work))) return Progress::done;

  const size_t scratch_bound = BlockWriter::scratch_bound(planned.checkpoint_bound);
  if (!history_.try_reserve(planned.chunk_bound)) return Progress::blocked;
  ByteWriter checkpoint(workspace.bytes.all().first(planned.checkpoint_bound));
  const MutableBytes scratch = workspace.bytes.all().subspan(planned.checkpoint_bound, scratch_bound);
  ByteWriter chunk(workspace.bytes.all().subspan(planned.checkpoint_bound + scratch_bound));

  BlockHeader header{.thread = lane.thread, .sequence = state.sequence, .start_depth = state.events.depth()};
  if (planned.checkpoint) {
    header.flags |= kBlockCheckpoint;
    checkpoint.put_uint(lane.system_thread);
    checkpoint.put_text(lane.name.data());
    state.events.put_stack(checkpoint);
  }
  if (state.sequence == 0 && !state.events.is_holding()) {
    // With no event yet, the block must not start after one that the thread is writing just now.
    state.time = first.events.empty() ? state.opened_at
                                      : clock_.time_of(load<Ticks>(&first.events[sizeof(Symbol)]), state.opened_at);
  }

  BlockWriter& writer = *workspace.writer;
  writer.reset(state.time);
  const Nanos started = now();
  FinishedPages finished{};
  const bool is_all_read = fill_block(lane, reach, workspace, finished);
  if (is_all_read && reach != Reach::full_pages) state.events.release_until(started - min_duration_, writer);
  const bool drained = is_all_read && writer.room() != 0;
  if (drained && paused && reach != Reach::full_pages)
    state.events.cut(clock_.time_of(lanes_.paused_at(), writer.time()), writer);
  const bool ended = drained && reach == Reach::thread_end;
  if (ended) header.flags |= kBlockThreadEnded;
  if (ended) state.events.locks().clear();
  if (lane.is_for_interrupts) header.flags |= kBlockOfHandlers;
  header.program_events = state.events.take_program_events();

  EncodePosition* encode_position = nullptr;
  ByteWriter digest;
  if (writer.events() != 0 || header.program_events != 0 || planned.even_if_empty || (ended && state.sequence != 0)) {
    writer.finish(header, checkpoint.written(), scratch, chunk);
    // A block never needs nearly all of its bound, so the digest takes from the rest.
    digest = ByteWriter(chunk.room().first(planned.chunk_bound - chunk.size()));
    if (history_.has_summary()) put_digest(lane, workspace, scratch, digest);
    encode_position = &lane.encode_positions[++state.sequence % 2];
    encode_position->chunks = EncodePosition::kUnfinished;
    keep_store_order();
    encode_position->sequence = state.sequence;
    encode_position->time = writer.time();
    encode_position->depth = state.events.depth();
    encode_position->is_in_task = state.events.is_in_task() ? 1 : 0;
    state.time = writer.time();
    state.events_since_checkpoint = (planned.checkpoint ? 0 : state.events_since_checkpoint) + writer.events();
    if (planned.checkpoint) {
      state.checkpoint_requests = checkpoint_requests_;
      state.renamed = false;
    }
  }
  note_reading(lane);
  history_.commit(planned.chunk_bound, chunk.written(), header.program_events, writer.time(), encode_position,
                  digest.written());
  if (ended) {
    lane.thread = 0;
    state.events.reset();
  }
  for (const Offset page : finished) {
    if (page != 0) lanes_.free_page(page);
  }
  return drained ? Progress::done : Progress::more;
}

}  // namespace kymo::server
