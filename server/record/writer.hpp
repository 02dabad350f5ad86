// The slow path for recording an event. Signal handlers write to a second lane of their thread, because on the thread's
// own lane a handler would overwrite the event that it interrupted. A handler cannot encode, so the pool keeps 32 pages
// for such lanes alone, and events that still find no room are counted as lost.
#pragma once

#include <optional>

#include "server/api/runtime.hpp"
#include "server/platform/signals.hpp"

namespace kymo::server {

/// Writes one event that the inline path does not, on the calling thread's lane or on that of its signal handlers.
class Writer {
 public:
  Writer() {
    if (__atomic_load_n(&kymo_thread_v1->limit, __ATOMIC_RELAXED) != 0) prepare();
  }

  /// False when nothing is being recorded.
  explicit operator bool() const { return lane_ != nullptr; }

  [[nodiscard]] uint32_t id_of(kymo_site* site) const { return recording_->sites.id_of(*site); }

  /// Returns false when the event of a signal handler or of a real-time thread found no room. It is then counted as
  /// lost, with its end if it has one. `head` goes before the text, and is never shortened.
  bool put(Symbol symbol, int64_t number = 0, std::string_view text = {}, Bytes head = {});

  /// Shortens `text` to at most `size` bytes, without splitting a UTF-8 character.
  static std::string_view shorten(std::string_view text, size_t size);

 private:
  void prepare();
  void report(Problem problem);
  size_t make_room(size_t size);
  size_t find_room_in_handler(size_t size);
  void help(bool may_wait);
  void start_dropping();
  void write(Symbol symbol, Ticks ticks, int64_t number = 0, std::string_view text = {}, Bytes head = {});

  std::optional<SignalGuard> signal_guard_;  // in a handler, which another might interrupt
  Recording* recording_ = nullptr;
  Lane* lane_ = nullptr;
};

}  // namespace kymo::server
