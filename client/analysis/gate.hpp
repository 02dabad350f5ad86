#pragma once

#include <map>

#include "client/analysis/scope.hpp"

namespace kymo {

/// A clock that runs only while a track has a zone of some name open. The reader must wait.
class Gate {
 public:
  /// Without a `place`, it never runs.
  Gate(Reader& reader, const Snapshot& snapshot, uint32_t place, NameId name)
      : reader_(reader), snapshot_(snapshot), place_(place), name_(name) {}

  /// How long it has been open before that time.
  Nanos time_before(Nanos time);
  Nanos time_in(Nanos from, Nanos to) { return from < to ? time_before(to) - time_before(from) : 0; }
  bool is_open(Nanos time) { return time_in(time, time + 1) != 0; }

 private:
  struct Opening {
    Nanos begin;
    Nanos end;
    Nanos before;
  };
  /// From the start of one leaf to that of the next.
  struct Piece {
    Range range{0, 0};
    Nanos before = 0;
    std::vector<Opening> openings;
  };

  [[nodiscard]] Piece piece_at(Nanos time) const;

  Reader& reader_;
  const Snapshot& snapshot_;
  uint32_t place_;
  NameId name_;
  std::map<Nanos, Piece> pieces_;  // by their ends
  const Piece* last_ = nullptr;
};

}  // namespace kymo
