// The in-memory tables of an import: processes, threads, names and stacks, and the problems to report.
#pragma once

#include <deque>
#include <map>
#include <unordered_map>

#include "client/capture/index/pair_map.hpp"
#include "client/formats/builder/builder.hpp"

namespace kymo::formats {

/// How many other processes are searched for a span or flow id that the event's own process lacks.
constexpr size_t kMostProcessesToSearch = 256;

/// Everything that ImportEvents refer to by index, and what the builder has to report.
class Catalog {
 public:
  /// A process or a thread.
  struct Entity {
    std::string id;
    std::string name;
    int64_t rank = 0;
    uint32_t process = 0;
    uint64_t edges = 0;       // how many begins and ends of zones a thread has had
    bool is_used = false;     // for a thread: it needs a track of zones
    std::string_view device;  // if the thread is really a device's track, the unit of that
  };
  struct Name {
    std::string_view text;
    std::string_view category;
    std::string_view file;
    std::string_view unit;
    std::string_view module;
    uint32_t line = 0;
    uint32_t plain = 0;  // the index of the first name with this text
  };
  struct Stack {
    uint32_t callers = 0;
    uint32_t name = 0;
  };
  struct Event {
    std::string name;
    std::string unit;
    int64_t total_weight = 0;
    std::vector<Nanos> distances;  // between some of its samples
  };
  struct SampleTrack {
    uint32_t thread = 0;
    uint32_t event = 0;
    Nanos last_time = kEndOfTime;
  };

  uint32_t add_thread(std::string_view pid, std::string_view tid);
  uint32_t add_name(Name name);
  uint32_t add_stack(uint32_t callers, uint32_t name);
  uint32_t add_event(std::string_view name, std::string_view unit);
  uint32_t add_sample_track(uint32_t thread, uint32_t event);
  /// Counts a sample's weight against the limits.
  void add_weight(uint32_t event, int64_t weight);
  /// Cuts the text to kMaxTextBytes, and reports if it was longer.
  std::string_view bounded(std::string_view text);

  void report(std::string_view what, InputPosition where, bool is_warning = true);
  /// Reports at a position that `encoded_position` has encoded.
  void report(std::string_view what, uint64_t encoded_position, bool is_warning = true);
  /// The importer's current position, encoded for `ImportEvent::position`.
  uint64_t encoded_position();
  [[nodiscard]] std::vector<Remark> remarks() const;

  const InputPosition* position = nullptr;
  Status status;
  std::string title;
  Nanos origin = 0;
  Nanos begin = kEndOfTime;
  Nanos end = kStartOfTime;
  bool is_cut = false;  // the input ended too early
  Nanos time_tolerance = 1;
  bool has_zone_with_length = false;
  std::vector<Entity> processes;
  std::vector<Entity> threads;
  std::vector<Name> names{Name{.text = "(no name)"}};
  std::deque<Stack> stacks{1};
  std::vector<Event> events;
  std::vector<SampleTrack> sample_tracks;
  std::vector<Bookmark> bookmarks;

 private:
  struct Finding {
    uint64_t count = 0;
    InputPosition first;
    bool is_warning = false;
  };

  /// Sets `key_` to an unambiguous concatenation of the parts.
  void join(std::initializer_list<std::string_view> parts);
  void refuse(size_t limit, const char* what);

  std::string key_;
  std::deque<std::string> keys_;
  size_t key_bytes_ = 0;
  int64_t weight_of_all_events_ = 0;
  std::unordered_map<std::string, uint32_t> process_indices_;
  std::unordered_map<std::string, uint32_t> thread_indices_;
  std::unordered_map<std::string_view, uint32_t> name_indices_;
  std::unordered_map<std::string_view, uint32_t> plain_names_;
  std::unordered_map<std::string, uint32_t> event_indices_;
  PairMap stack_indices_;
  PairMap sample_track_numbers_;  // index plus 1
  std::map<std::string, Finding, std::less<>> findings_;
  std::vector<const char*> units_;
};

}  // namespace kymo::formats
