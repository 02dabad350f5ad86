#include "client/record/tracy/lock_items.hpp"

namespace kymo::record::tracy {

LockItems::Lock* LockItems::lock_with(uint32_t id) {
  constexpr size_t kMostLocks = size_t{1} << 20U;
  if (locks_.size() < kMostLocks || locks_.contains(id)) return &locks_[id];
  context_.omissions.warn("an event of a lock was left out, since over 1,048,576 locks exist");
  return nullptr;
}

void LockItems::add(uint32_t id, Lock& lock, const User& user, EventKind kind, Nanos time) {
  constexpr uint64_t kWaitShared = 1;  // KYMO_WAIT_SHARED
  if (lock.site == 0) lock.site = context_.names.site_of_lock(0);
  context_.threads.add(*user.thread, Lane::serial, {time, int64_t{id} + 1, make_symbol(kind, lock.site)},
                       kind == EventKind::wait ? context_.fields({user.is_shared ? kWaitShared : 0, 0, 0}) : "");
}

void LockItems::find_contention(uint32_t id, Lock& lock) {
  if (lock.holders.empty()) return;
  // A release is recorded after the next holder may have come, so only the newest holder is certain.
  const User& holder = lock.holders.back();
  for (User& waiter : lock.waiters) {
    if (waiter.is_contended || waiter.thread == holder.thread || (waiter.is_shared && holder.is_shared)) continue;
    waiter.is_contended = true;
    add(id, lock, waiter, EventKind::wait, waiter.since);
  }
}

void LockItems::obtain(uint32_t id, Lock& lock, const User& user) {
  if (const auto waiter = std::ranges::find(lock.waiters, user.thread, &User::thread); waiter != lock.waiters.end()) {
    if (waiter->is_contended)
      context_.threads.add(*user.thread, Lane::serial, {user.since, 0, make_symbol(EventKind::waited)});
    lock.waiters.erase(waiter);
    --users_;
  }
  lock.holders.push_back(user);
  add(id, lock, user, user.is_shared ? EventKind::share : EventKind::acquire, user.since);
}

/// Only the release of a shared hold names its thread.
void LockItems::release(uint32_t id, Lock& lock, const Threads::Thread* reader, Nanos time) {
  const auto holder = std::ranges::find_if(lock.holders, [&](const User& each) {
    return reader != nullptr ? each.is_shared && each.thread == reader : !each.is_shared;
  });
  if (holder == lock.holders.end()) {
    if (!context_.welcome.is_on_demand) context_.omissions.warn("a lock was released that no thread held");
    return;
  }
  add(id, lock, *holder, EventKind::release, time);
  lock.holders.erase(holder);
  --users_;
}

void LockItems::take(const Layout& layout, Fields in) {
  constexpr size_t kMostUsersOfLock = 4096;
  constexpr size_t kMostUsers = size_t{1} << 20U;
  const bool has_thread_first = layout.item == Item::lock_wait || layout.item == Item::lock_obtain;
  const uint32_t thread_id = has_thread_first ? in.get<uint32_t>() : 0;
  const auto id = in.get<uint32_t>();
  const Nanos time = has_thread_first || layout.item == Item::lock_release ? context_.serial_time(in) : 0;
  Lock* lock = lock_with(id);
  if (lock == nullptr) return;
  if (layout.item == Item::lock_announce) {
    in.get<int64_t>();
    lock->site = context_.names.site_of_lock(in.get<uint64_t>());
  } else if (layout.item == Item::lock_name) {
    lock->site = context_.names.site_of({.name = context_.text, .unit = "mutex"});
  } else if (layout.item == Item::lock_terminate) {
    users_ -= lock->holders.size() + lock->waiters.size();
    locks_.erase(id);
  } else if (layout.item == Item::lock_release) {
    release(id, *lock, layout.has(Layout::kShared) ? context_.threads.find(in.get<uint32_t>()) : nullptr, time);
  } else if (users_ == kMostUsers || lock->holders.size() + lock->waiters.size() == kMostUsersOfLock) {
    context_.omissions.warn("a wait or a hold was left out, since its lock has 4,096 of those, or all have 1,048,576");
  } else if (const User user{context_.threads.find(thread_id), layout.has(Layout::kShared), time};
             user.thread != nullptr) {
    ++users_;
    layout.item == Item::lock_wait ? lock->waiters.push_back(user) : obtain(id, *lock, user);
    find_contention(id, *lock);
  }
}

}  // namespace kymo::record::tracy
