#include "client/derive/sequencer.hpp"

#include <cassert>

#include <queue>

namespace kymo::derive {
namespace {

/// A server encodes every thread at least once for each 256 KiB of its history. That much history holds fewer steps
/// than fit in this limit.
constexpr size_t kMostBytes = size_t{64} << 20U;
constexpr size_t kBytesToKeep = kMostBytes / 4 * 3;
constexpr int kLookAhead = 8;

size_t bytes_in(const Step& step) {
  return sizeof step + (step.text != nullptr ? sizeof(std::string) + step.text->size() : 0);
}

}  // namespace

void Sequencer::add(Step step) {
  if (last_queue_ == nullptr || last_queue_->steps.front().thread != step.thread) last_queue_ = &queues_[step.thread];
  bytes_ += bytes_in(step);
  auto& steps = last_queue_->steps;
  if (steps.size() >= kLookAhead) steps.end()[-kLookAhead].upcoming_key = step.key();
  steps.push_back(std::move(step));
}

bool Sequencer::is_full() const {
  return bytes_ >= kMostBytes;
}

Nanos Sequencer::make_room(const Take& take) {
  release(kEndOfTime, kBytesToKeep, take);
  return last_time_;
}

void Sequencer::release(Nanos until, size_t bytes_to_keep, const Take& take) {
  using Turn = std::pair<Nanos, uint32_t>;
  std::priority_queue<Turn, std::vector<Turn>, std::greater<>> turns;
  for (const auto& [thread, queue] : queues_) turns.emplace(queue.turn(), thread);
  last_queue_ = nullptr;
  while (!turns.empty() && turns.top().first < until && bytes_ > bytes_to_keep) {
    const auto entry = queues_.find(turns.top().second);
    turns.pop();
    Queue& queue = entry->second;
    const Nanos last = std::min(turns.empty() ? kEndOfTime : turns.top().first, until - 1);
    while (!queue.steps.empty() && queue.turn() <= last && bytes_ > bytes_to_keep) {
      const Step& step = queue.steps.front();
      if (!take(step, queue.put_off_to ? RepairPolicy::repair_now : RepairPolicy::may_wait)) {
        queue.put_off_to = step.time + kClockSlack;
        continue;
      }
      last_time_ = step.time;
      assert(bytes_ >= bytes_in(step));
      bytes_ -= bytes_in(step);
      queue.put_off_to.reset();
      queue.steps.pop_front();
    }
    if (queue.steps.empty()) {
      queues_.erase(entry);
    } else {
      turns.emplace(queue.turn(), entry->first);
    }
  }
}

}  // namespace kymo::derive
