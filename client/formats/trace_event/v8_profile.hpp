// The CPU profiles of V8, the JavaScript engine of Chrome and Node: as a .cpuprofile, or in pieces among trace events.
#pragma once

#include <map>

#include "client/formats/builder/builder.hpp"
#include "client/formats/builder/spill_file.hpp"
#include "client/formats/trace_event/json.hpp"

namespace kymo::formats {

/// Whether a member of a file's outer object shows that this object is a profile. `value` is the text after the colon.
bool is_v8_profile_member(std::string_view key, std::string_view value);

/// Collects the pieces of V8 profiles. They may come in any order, so they are read only in `finish`.
class V8Profiles {
 public:
  explicit V8Profiles(Builder& builder) : builder_(builder) {}

  /// `data` has a "startTime", a "cpuProfile", or both; or it is itself a whole profile. `key` identifies the profile.
  /// `clock_offset` is added to the piece's "startTime", to bring that onto the trace's clock.
  void take_piece(const std::string& key, Builder::Thread thread, Nanos time, const JsonValue& data,
                  Nanos clock_offset = 0);
  Status finish();

 private:
  struct Piece {
    Nanos time;
    uint64_t offset;  // of its text
    size_t size;
    InputPosition position;
    Builder::Thread thread;
    Nanos clock_offset;
  };

  Builder& builder_;
  Status status_;
  SpillFile texts_{status_};
  std::map<std::string, std::vector<Piece>> profiles_;
};

}  // namespace kymo::formats
