// What the server needs of the system. It uses the C library alone, so that C programs can link it as it is, and so
// that running out of memory is a return value.
#pragma once

#include <pthread.h>

#include <cstdint>
#include <new>
#include <utility>

#include "common/bytes.hpp"
#include "common/plain.hpp"
#include "common/time.hpp"

namespace kymo::server {

/// Writes one line to standard error, after "kymo: ". `%m` is the text for errno.
__attribute__((format(printf, 1, 2))) void warn(const char* format, ...);

/// Moves a descriptor to a high number, away from those that programs expect to get. Passes -1 through.
int move_high(int descriptor);

void close_descriptor(int& descriptor);

/// Zeroed memory that costs nothing until it is touched, or null.
void* map_memory(size_t size);

/// Whether `evict_from_caches` may be called. Asking can be slow in a virtual machine, so keep the answer.
bool can_evict_from_caches();
void evict_from_caches(Bytes memory);

class Mutex {
 public:
  void lock() { pthread_mutex_lock(&mutex_); }
  bool try_lock() { return pthread_mutex_trylock(&mutex_) == 0; }
  void unlock() { pthread_mutex_unlock(&mutex_); }

 private:
  friend class Condition;
  pthread_mutex_t mutex_ = PTHREAD_MUTEX_INITIALIZER;
};

class Lock {
 public:
  explicit Lock(Mutex& mutex) : mutex_(mutex) { mutex_.lock(); }
  ~Lock() { mutex_.unlock(); }
  Lock(const Lock&) = delete;
  Lock& operator=(const Lock&) = delete;

 private:
  Mutex& mutex_;
};

class Condition {
 public:
  void wait(Mutex& mutex) { pthread_cond_wait(&condition_, &mutex.mutex_); }
  void notify_all() { pthread_cond_broadcast(&condition_); }

 private:
  pthread_cond_t condition_ = PTHREAD_COND_INITIALIZER;
};

/// Held by any call from the program that may reach the system: it keeps errno, and defers thread cancellation.
class Discretion {
 public:
  Discretion();
  ~Discretion();
  Discretion(const Discretion&) = delete;
  Discretion& operator=(const Discretion&) = delete;

 private:
  int errno_;
  int cancel_state_ = 0;
};

/// Constructs an object in pages of its own, or returns null.
template <typename T, typename... Arguments>
T* create(Arguments&&... arguments) {
  void* memory = map_memory(sizeof(T));
  return memory != nullptr ? new (memory) T(std::forward<Arguments>(arguments)...) : nullptr;
}

}  // namespace kymo::server
