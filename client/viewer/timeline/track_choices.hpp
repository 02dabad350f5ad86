// How the timeline identifies its tracks, and the user's choices of which tracks to show and how.
#pragma once

#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "client/analysis/search/pattern.hpp"
#include "client/capture/model/dictionary.hpp"
#include "client/viewer/timeline/display_kinds.hpp"
#include "common/base/time.hpp"

namespace kymo::viewer {

struct TrackId {
  DisplayKind kind = DisplayKind::zones;
  uint32_t index = 0;  // read it through the accessor for its kind

  [[nodiscard]] const DisplayTraits& traits() const { return display_traits(kind); }
  /// Of zones or a core.
  [[nodiscard]] TrackIndex track_index() const { return TrackIndex(index); }
  /// Of frames, messages, a counter, a chart or a CPU share.
  [[nodiscard]] SeriesIndex series_index() const { return SeriesIndex(index); }
  /// Of a process's header.
  [[nodiscard]] ProcessIndex process_index() const { return ProcessIndex(index); }
  /// Of a machine's header or legend, or of its system's header. kNoMachine for the legend of the whole capture.
  [[nodiscard]] MachineIndex machine_index() const {
    return kind != DisplayKind::legend ? MachineIndex(index) : kNoMachine;
  }
  /// Of a function's row.
  [[nodiscard]] NameId function_name() const { return index; }

  bool operator==(const TrackId&) const = default;
};

/// Names a track in a way that holds for other captures of the same program too.
struct TrackKey {
  DisplayKind kind = DisplayKind::zones;
  std::string name;  // its title; a process's has no pid
  uint32_t nth = 0;  // among those of that kind and name, in the order in which they appeared

  [[nodiscard]] const DisplayTraits& traits() const { return display_traits(kind); }
  bool operator==(const TrackKey&) const = default;
  bool operator<(const TrackKey& other) const {
    return std::tie(kind, name, nth) < std::tie(other.kind, other.name, other.nth);
  }
};

/// Whose zones the timeline and the panels look at.
struct Context {
  enum class Kind : uint8_t { all, task, core, unknown };  // the last is a core before any task ran there

  Kind kind = Kind::all;
  std::string task;
  uint32_t core = 0;

  [[nodiscard]] bool has_core() const { return kind == Kind::core || kind == Kind::unknown; }
  bool operator==(const Context&) const = default;
};

/// The context's title, safe to print.
std::string context_title(const Context& context);

/// The order of processes, and of the threads in each. `automatic` has the busiest processes first, and in each the
/// main thread, the pools, and then the other threads by name, with the idle ones last.
enum class TrackOrder : uint8_t { automatic, activity, name, start };

/// How the user wants the tracks. This is what a template holds.
struct TrackChoices {
  // The default, least and greatest height of a row of zones, before the monitor's scale.
  static constexpr int kRow = 20;
  static constexpr int kLeastRow = 4;
  static constexpr int kGreatestRow = 40;
  static constexpr Nanos kGreatestBin = kSecond;

  Pattern filter;               // for titles
  bool shows_code = true;       // threads and cores
  bool shows_data = true;       // counters, charts and states
  bool shows_auxiliary = true;  // frames, messages and signals
  bool hides_idle = false;      // tracks with nothing in view
  bool xray = false;
  // The selection has its own in any case, and the band above a thread always has its switches and interrupts.
  bool shows_switches = false;  // as lines through the zones
  bool shows_arrows = false;
  Context context;
  int row_height = kRow;
  Nanos bin = 0;  // 0 is automatic

  bool collapses_threads = false;
  bool expands_threads = false;  // no thread or process is folded or compact merely because of what it holds
  bool keeps_frames_on_top = true;
  TrackOrder order = TrackOrder::automatic;
  std::set<TrackKey> toggled;                 // collapsed, or expanded if their kind starts collapsed
  std::set<TrackKey> opened;                  // shown in full, though they are idle or too many
  std::set<TrackKey> stacked;                 // shared charts
  std::map<std::string, std::string> charts;  // by a counter's title, that of the shared chart which the user put it in
  std::set<TrackKey> hidden;
  std::set<TrackKey> enlarged;
  std::set<TrackKey> kept;          // on top, whatever is scrolled or filtered
  std::set<std::string> functions;  // the names, and the lines as FILE:LINE, that have rows of their own

  struct Move {
    TrackKey track;
    TrackKey beside;
    bool goes_after = false;
    bool operator==(const Move&) const = default;
  };
  std::vector<Move> moves;  // from the natural order, oldest first

  std::string inspectors;  // only in a template, from which they pass to the capture's marks

  [[nodiscard]] bool is_collapsed(const TrackKey& key) const {
    return toggled.contains(key) !=
           (key.kind == DisplayKind::zones ? collapses_threads : key.traits().starts_collapsed);
  }

  static bool can_keep(const TrackKey& key) { return !key.traits().is_header && !key.traits().is_in_place; }
  [[nodiscard]] bool is_kept(const TrackKey& key) const {
    return key.kind == DisplayKind::legend || (can_keep(key) && kept.contains(key));
  }
  bool operator==(const TrackChoices&) const = default;
};

/// A filter's expression for just the tracks of that name.
std::string expression_for(const TrackKey& key);

/// Adds `member` to the set if it is missing, and otherwise removes it.
template <typename T>
void flip(std::set<T>& set, const T& member) {
  if (set.erase(member) == 0) set.insert(member);
}

}  // namespace kymo::viewer
