#include "client/record/tracy/threads.hpp"

#include "common/format/chunk.hpp"

namespace kymo::record::tracy {
namespace {

constexpr size_t kDeepestCheckpoint = 256;
constexpr size_t kLongestNameInCheckpoint = 256;
constexpr size_t kMostCheckpointBytes =
    2 * kLongestNameInCheckpoint + kDeepestCheckpoint * (StackRecord::kMaxBytesBesideName + kLongestNameInCheckpoint);

bool belongs_to_zone(EventKind kind) {
  using enum EventKind;
  return kind == begin || kind == begin_named || kind == end || kind == zone_color || kind == zone_name ||
         is_detail(kind) || kind == allocate || kind == waited;
}

}  // namespace

Threads::Threads(Names& names, QueueStorage& storage, Omissions& omissions, Send send)
    : names_(names),
      storage_(storage),
      omissions_(omissions),
      send_(std::move(send)),
      scratch_(BlockWriter::scratch_bound(kMostCheckpointBytes)),
      chunk_(BlockWriter::chunk_bound(kMostCheckpointBytes)) {
  threads_.push_back(std::make_unique<Thread>(Thread{1}));
}

Threads::Thread* Threads::find(uint32_t system_id) {
  constexpr size_t kMostThreads = 131072;
  if (const auto known = by_system_id_.find(system_id); known != by_system_id_.end()) return known->second;
  if (by_system_id_.size() == kMostThreads) {
    omissions_.warn("an event of a thread past the limit of 131,072 was left out");
    return nullptr;
  }
  // The first thread takes the place of the host.
  if (!by_system_id_.empty())
    threads_.push_back(std::make_unique<Thread>(Thread{static_cast<uint32_t>(threads_.size() + 1)}));
  threads_.back()->system_id = system_id;
  names_.ask_for_thread(system_id);
  return by_system_id_[system_id] = threads_.back().get();
}

Threads::Thread& Threads::for_point(Thread& thread, Nanos time) {
  if (time >= thread.time) return thread;
  if (thread.stand_in == nullptr)
    thread.stand_in = threads_
                          .emplace_back(std::make_unique<Thread>(
                              Thread{static_cast<uint32_t>(threads_.size() + 1), thread.system_id}))
                          .get();
  return *thread.stand_in;
}

void Threads::note_irregular(const EventQueue& queue, Lane lane, const QueuedEvent& event, std::string_view& text) {
  if (text.size() > kMaxTextBytes) omissions_.warn("a text was cut to the limit of 16,384 bytes");
  text = text.substr(0, kMaxTextBytes);
  if (std::max(event.time, queue.last_time()) <= released_) names_of_stragglers_ = names_.asked();
  if (event.time != kStartOfTime && event.time < queue.last_time() - kMicrosecond && lane < Lane::process)
    omissions_.warn("an event was earlier than the one before it, and was moved to that one's time");
}

bool Threads::rename(Thread& thread, uint64_t begin, std::string_view name) {
  constexpr size_t kMostBytes = size_t{16} << 20U;
  name = name.substr(0, kMaxTextBytes);
  const bool is_last = begin + 1 == thread.begins_queued && !thread.new_names.contains(begin);
  if (is_last && thread.lanes[static_cast<size_t>(Lane::own)].name_last_begin(storage_, name)) return true;
  if (begin < thread.begins_written || new_name_bytes_ > kMostBytes) return false;
  const auto [entry, is_new] = thread.new_names.try_emplace(begin);
  new_name_bytes_ += name.size() + (is_new ? sizeof *entry : 0) - entry->second.size();
  entry->second = name;
  return true;
}

void Threads::send_sites() {
  constexpr size_t kChunkBytes = size_t{1} << 20U;
  Buffer sites = std::exchange(names_.sites, {});
  for (ByteReader in(sites.written()); !in.done();) {
    const Bytes start = in.rest();
    while (!in.done() && start.size() - in.rest().size() < kChunkBytes) SiteRecord::read(in);
    Buffer chunk;
    put_chunk(chunk, ChunkKind::sites,
              [&](Buffer& body) { body.put_bytes(start.first(start.size() - in.rest().size())); });
    send_(chunk.written());
  }
}

void Threads::open_block(Thread& thread, Nanos time) {
  if (thread.sequence == 0) thread.time = time;
  header_ = {.thread = thread.number,
             .sequence = thread.sequence++,
             .start_depth = static_cast<uint32_t>(thread.stack.size())};
  writer_->reset(thread.time);
  checkpoint_ = {};
  if (thread.stack.size() > kDeepestCheckpoint) return;
  header_->flags = kBlockCheckpoint;
  checkpoint_.put_uint(thread.system_id);
  checkpoint_.put_text(names_.thread(thread.system_id).name.value_or("").substr(0, kLongestNameInCheckpoint));
  Nanos previous = 0;
  for (const Thread::OpenZone& zone : thread.stack)
    StackRecord{zone.symbol, zone.color, zone.begin, zone.name}.write(checkpoint_, std::exchange(previous, zone.begin));
}

void Threads::close_block(Thread& thread) {
  if (!header_) return;
  send_sites();
  header_->program_events = writer_->events();
  ByteWriter out(chunk_);
  writer_->finish(*std::exchange(header_, std::nullopt), checkpoint_.written(), scratch_, out);
  send_(out.written());
  thread.time = writer_->time();
  end_ = std::max(end_, thread.time);
}

/// Replaces the addresses that follow the first few numbers of a text with a path.
std::string_view Threads::with_path(std::string_view text, size_t numbers) {
  text_ = {};
  ByteReader in(as_bytes(text));
  for (; numbers != 0; --numbers) text_.put_uint(in.get_uint());
  names_.put_path(in.rest(), text_);
  return as_text(text_.written());
}

void Threads::write_begin(Thread& thread, QueuedEvent event, std::string_view name) {
  decltype(thread.new_names)::node_type renamed;
  if (!thread.new_names.empty()) renamed = thread.new_names.extract(thread.begins_written);
  ++thread.begins_written;
  if (renamed) {
    name = renamed.mapped();
    new_name_bytes_ -= name.size() + sizeof *thread.new_names.begin();
    event.symbol |= kHasText;
  }
  if (thread.is_in_task) return writer_->add(event.symbol | kInTask, event.time, 0, name);
  Thread::OpenZone& zone = thread.stack.emplace_back(Thread::OpenZone{event.symbol, 0, event.time});
  if (!has_payload(event.symbol)) return writer_->add(event.symbol, event.time);
  if (thread.stack.size() <= kDeepestCheckpoint) zone.name = name.substr(0, kLongestNameInCheckpoint);
  writer_->add(event.symbol, event.time, 0, name);
}

void Threads::write(Thread& thread, QueuedEvent event, std::string_view text) {
  const EventKind kind = kind_of(event.symbol);
  if (kind == EventKind::begin || kind == EventKind::begin_named) return write_begin(thread, event, text);
  const bool describes_zone = kind == EventKind::zone_color || kind == EventKind::zone_name || is_detail(kind);
  if (!thread.is_in_task && (kind == EventKind::end || describes_zone)) {
    if (thread.stack.empty()) return;
    if (kind == EventKind::zone_color) thread.stack.back().color = static_cast<uint32_t>(event.number);
    if (kind == EventKind::end) {
      thread.stack.pop_back();
      return writer_->add(event.symbol, event.time);
    }
  }
  if (event.symbol == kMessageByAddress) {
    event.symbol = make_symbol(EventKind::message);
    text = names_.string_at(Fields(as_bytes(text)).get<uint64_t>());
  }
  if (kind == EventKind::allocate) text = with_path(text, 2);
  if (kind == EventKind::extension && event.number == static_cast<int64_t>(Extension::stack)) text = with_path(text, 1);
  if (kind == EventKind::task && as_bytes(text)[0] <= static_cast<uint8_t>(Phase::step))
    thread.is_in_task = as_bytes(text)[0] == static_cast<uint8_t>(Phase::begin);
  if (kind == EventKind::wait) thread.waits_since = event.time;
  if (kind == EventKind::waited) event.number = event.time - thread.waits_since;
  writer_->add(event.symbol | (thread.is_in_task && belongs_to_zone(kind) ? kInTask : 0), event.time, event.number,
               text);
}

void Threads::release(Thread& thread, Nanos until) {
  for (;;) {
    // The earliest lane is written up to the first event of the next earliest.
    EventQueue* earliest = nullptr;
    Nanos last = until;
    for (EventQueue& lane : thread.lanes) {
      if (lane.empty()) continue;
      if (earliest == nullptr || lane.front().time < earliest->front().time) {
        if (earliest != nullptr) last = std::min(last, earliest->front().time - 1);
        earliest = &lane;
      } else {
        last = std::min(last, lane.front().time);
      }
    }
    thread.is_waiting = earliest != nullptr;
    if (earliest == nullptr || earliest->front().time > until) return close_block(thread);
    const bool keeps_time = earliest < &thread.lanes[static_cast<size_t>(Lane::process)];
    while (!earliest->empty()) {
      QueuedEvent event = earliest->front();
      if (event.time > last) break;
      if (!header_ || writer_->room() == 0) [[unlikely]] {
        close_block(thread);
        open_block(thread, event.time);
      }
      if (event.time < writer_->time() - kMicrosecond && keeps_time) [[unlikely]] {
        omissions_.warn("an event came too late, and was moved to the time that its thread had reached");
      }
      event.time = std::max(event.time, writer_->time());
      write(thread, event, earliest->text(event));
      earliest->pop(storage_, event);
    }
  }
}

Nanos Threads::release(Nanos until) {
  constexpr size_t kPagesAtOnce = 128;
  const size_t pages = std::max<size_t>(kPagesAtOnce / std::max<size_t>(waiting_.size(), 1), 1);
  for (const Thread* thread : waiting_) {
    for (const EventQueue& lane : thread->lanes) until = std::min(until, lane.end_of_pages(pages));
  }
  std::erase_if(waiting_, [&](Thread* thread) {
    release(*thread, until);
    return !thread->is_waiting;
  });
  released_ = std::max(released_, until);
  return until;
}

}  // namespace kymo::record::tracy
