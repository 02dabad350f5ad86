// Kymo's API for C++11 and later: everything in <kymo/kymo.h>, which is the reference.
// Here a run-time text may also be a std::string, a std::string_view or anything else with data() and size().
// <kymo/locks.hpp> has mutexes and condition variables.
#ifndef KYMO_KYMO_HPP
#define KYMO_KYMO_HPP

#include "kymo.h"

#ifndef KYMO_DISABLE

namespace kymo_detail {

class Scope {
 public:
  __attribute__((always_inline, no_instrument_function)) explicit Scope(uint32_t id) : id_(id) {}
  __attribute__((always_inline, no_instrument_function)) ~Scope() { kymo_leave_(&id_); }
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

 private:
  uint32_t id_;
};

struct Text {
  Text(const char* text) : data(text), size(KYMO_C_STRING) {}
  template <typename String, size_t = sizeof(static_cast<const String*>(nullptr)->size())>
  Text(const String& text) : data(text.data()), size(text.size()) {}

  const char* data;
  size_t size;
};

inline uint32_t begin(kymo_site* site, Text name, int scoped) {
  return kymo_begin_named(site, name.data, name.size, scoped);
}
inline void describe(Text text) {
  kymo_zone_text(text.data, text.size);
}
inline void rename(Text name) {
  kymo_zone_name(name.data, name.size);
}
inline void say(Text text, uint32_t color) {
  kymo_message(text.data, text.size, color);
}
inline void set(kymo_site* site, Text value) {
  kymo_state(site, value.data, value.size);
}

inline void place(kymo_track* track, kymo_site* site, uint64_t begin, uint64_t end, uint64_t submission, Text name) {
  kymo_track_zone(track, site, begin, end, submission, 0, name.data, name.size);
}

inline void count(kymo_site* site, long double value) {
  kymo_counter_real(site, static_cast<double>(value));
}
inline void count(kymo_site* site, double value) {
  kymo_counter_real(site, value);
}
inline void count(kymo_site* site, float value) {
  kymo_counter_real(site, static_cast<double>(value));
}
template <typename Integer>
void count(kymo_site* site, Integer value) {
  const int64_t exact = static_cast<int64_t>(value);
  if (exact < 0 && value > 0) {
    kymo_counter_real(site, static_cast<double>(value));
  } else {
    kymo_counter_integer(site, exact);
  }
}

}  // namespace kymo_detail

#undef KYMO_SCOPE_
#undef KYMO_BEGIN_TEXT_
#undef KYMO_TEXT_
#undef KYMO_RENAME_
#undef KYMO_SAY_
#undef KYMO_COUNT_
#undef KYMO_SET_
#undef KYMO_TRACK_TEXT_
#define KYMO_SCOPE_(variable, begin) const ::kymo_detail::Scope variable(begin)
#define KYMO_BEGIN_TEXT_(site, text, scoped) ::kymo_detail::begin(site, text, scoped)
#define KYMO_TEXT_(text) ::kymo_detail::describe(text)
#define KYMO_RENAME_(text) ::kymo_detail::rename(text)
#define KYMO_SAY_(text, color) ::kymo_detail::say(text, color)
#define KYMO_SET_(site, value) ::kymo_detail::set(site, value)
#define KYMO_TRACK_TEXT_(track, site, begin, end, submission, text) \
  ::kymo_detail::place(track, site, begin, end, submission, text)
#define KYMO_COUNT_(site, number) ::kymo_detail::count(site, +(number))

#endif

namespace kymo {

/// A kymo_task that lasts as long as the object, such as a member of a coroutine's promise.
class Task {
 public:
  explicit Task(const char* name) : task_() { kymo_task_create(&task_, name); }
  ~Task() { kymo_task_destroy(&task_); }
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;

  void enter() { kymo_task_enter(&task_); }
  static void leave() { kymo_task_leave(); }
  void ready() { kymo_task_ready(&task_); }
  /// For KYMO_TASK_ARG.
  kymo_task* get() { return &task_; }

 private:
  kymo_task task_;
};

}  // namespace kymo

#endif
