#pragma once

#include <memory>
#include <set>
#include <vector>

#include "common/result.hpp"

namespace re2 {
class RE2;
}

namespace kymo {

enum class TrackKind : uint8_t { process, frames, messages, thread, counter };

struct TrackId {
  TrackKind kind = TrackKind::thread;
  uint32_t place = 0;  // among the snapshot's processes, threads or series

  bool operator==(const TrackId&) const = default;
  bool operator<(const TrackId& other) const { return std::pair(kind, place) < std::pair(other.kind, other.place); }
};

/// A regular expression for titles. Case matters unless it starts with (?i). By default it passes everything.
class TrackFilter {
 public:
  static Result<TrackFilter> compile(const std::string& pattern);

  [[nodiscard]] bool is_empty() const { return expression_ == nullptr; }
  [[nodiscard]] bool matches(const std::string& title) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

/// How the user wants the tracks.
struct TrackChoices {
  TrackFilter filter;
  bool shows_code = true;       // threads
  bool shows_data = true;       // counters
  bool shows_auxiliary = true;  // frames and messages
  bool hides_idle = false;      // those with nothing in view

  bool collapses_threads = false;
  std::set<TrackId> toggled;  // collapsed, or for threads the opposite of `collapses_threads`
  std::set<TrackId> hidden;
  std::set<TrackId> enlarged;

  struct Move {
    TrackId track;
    TrackId beside;
    bool goes_after = false;
  };
  std::vector<Move> moves;  // from the natural order, oldest first

  [[nodiscard]] bool shows(TrackKind kind) const;
  [[nodiscard]] bool is_collapsed(TrackId id) const {
    return toggled.contains(id) != (collapses_threads && id.kind == TrackKind::thread);
  }
};

/// Adds it if it is missing, and otherwise takes it out.
void flip(std::set<TrackId>& tracks, TrackId id);

}  // namespace kymo
