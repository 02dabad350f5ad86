// What the packets of one writer have said so far, and its later ones refer to.
#pragma once

#include <map>
#include <unordered_map>

#include "client/formats/builder/builder.hpp"
#include "client/formats/perfetto/message.hpp"

namespace kymo::formats::perfetto {

struct Sequence {
  /// A clock that only this sequence has.
  struct Clock {
    uint64_t multiplier = 1;
    bool is_incremental = false;
    uint64_t last = 0;    // in its own units
    uint64_t offset = 0;  // from its nanoseconds to the trace's
  };
  /// What the writer clears from time to time, so that a trace can be read from its middle on.
  struct State {
    std::map<std::pair<uint64_t, uint64_t>, std::string> interned;  // by field and iid
    size_t bytes = 0;
    std::string defaults;
    std::unordered_map<uint64_t, Builder::Stack> stacks;  // by iid
    std::unordered_map<uint64_t, double> totals;          // of incremental counters, by track
  };

  /// Empty if there is none.
  [[nodiscard]] Message find(uint32_t field, uint64_t iid) const {
    const auto found = state.interned.find({field, iid});
    return found != state.interned.end() ? Message(found->second) : Message();
  }
  [[nodiscard]] std::string_view text(uint32_t field, uint64_t iid) const {
    return find(field, iid).text(kInternedText);
  }
  [[nodiscard]] Message defaults() const { return Message(state.defaults); }

  State state;
  bool has_begun = false;
  bool has_lost_state = false;
  std::map<uint64_t, Clock> clocks;
  std::optional<Builder::Thread> thread;  // which its last descriptor of a thread named
  uint64_t last_microseconds = 0;         // for old writers, whose times are distances on the monotonic clock
};

}  // namespace kymo::formats::perfetto
