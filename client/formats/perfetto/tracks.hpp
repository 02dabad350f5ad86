// A trace's tree of tracks, and where in a capture the events of each belong.
#pragma once

#include "client/formats/builder/schedule.hpp"
#include "client/formats/perfetto/sequence.hpp"

namespace kymo::formats::perfetto {

/// What a track means for its events.
struct Place {
  Builder::Thread thread{};  // its own row, or else one of its process
  bool is_row = false;       // its slices are zones, and otherwise spans
  bool is_of_spans = false;  // it is neither a row, nor a process's or the trace's own track
  std::string name;
  // Of a counter.
  std::string unit;
  int64_t multiplier = 1;
  bool is_incremental = false;
  bool is_of_thread_clock = false;
};

class Tracks {
 public:
  Tracks(Builder& builder, ImportSchedule& schedule) : builder_(builder), schedule_(schedule) {}

  /// Must be given all descriptors, and all lists of processes, before any track is asked for.
  void learn_track(const Message& descriptor);
  void learn_process(const Message& descriptor);
  void learn_thread(const Message& descriptor);
  void learn_process_tree(const Message& tree);

  const Place& operator[](uint64_t uuid);
  /// Names the thread and its process too. The pid may be 0 if the caller does not know it.
  Builder::Thread thread(int64_t pid, int64_t tid);
  /// The pid with which `thread` has made that thread, or 0.
  [[nodiscard]] int64_t pid_of(Builder::Thread thread) const;
  [[nodiscard]] const Status& status() const { return status_; }

 private:
  struct Track {
    std::string descriptor;
    std::optional<Place> place;
  };

  void name_process(int64_t pid, std::string_view name);
  void place_counter(const Message& counter, Place& place);
  Place place_of(uint64_t uuid, const Message& descriptor);
  void count_bytes(size_t size);

  Builder& builder_;
  ImportSchedule& schedule_;
  Status status_;
  size_t bytes_ = 0;
  std::unordered_map<uint64_t, Track> tracks_;
  std::map<std::string, size_t, std::less<>> tracks_by_name_;  // how many have each
  std::map<int64_t, std::string> process_names_;
  std::map<std::pair<int64_t, int64_t>, std::string> thread_names_;
  std::map<Builder::Thread, int64_t> pids_;
  bool is_of_chromium_ = false;
  uint32_t own_rows_ = 0;
};

}  // namespace kymo::formats::perfetto
