// Translates Tracy's locks. Tracy records a wait before every acquisition, and Kymo only one that met another holder.
#pragma once

#include "client/record/tracy/context.hpp"

namespace kymo::record::tracy {

class LockItems {
 public:
  explicit LockItems(Context& context) : context_(context) {}

  void take(const Layout& layout, Fields in);

 private:
  struct User {
    Threads::Thread* thread = nullptr;
    bool is_shared = false;
    // Of a waiter.
    Nanos since = 0;
    bool is_contended = false;
  };
  struct Lock {
    uint32_t site = 0;
    std::vector<User> holders;  // oldest first
    std::vector<User> waiters;
  };

  Lock* lock_with(uint32_t id);
  void add(uint32_t id, Lock& lock, const User& user, EventKind kind, Nanos time);
  void find_contention(uint32_t id, Lock& lock);
  void obtain(uint32_t id, Lock& lock, const User& user);
  void release(uint32_t id, Lock& lock, const Threads::Thread* reader, Nanos time);

  Context& context_;
  std::unordered_map<uint32_t, Lock> locks_;
  size_t users_ = 0;
};

}  // namespace kymo::record::tracy
