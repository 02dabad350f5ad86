#pragma once

#include "client/capture/index/pair_map.hpp"
#include "client/derive/correlation_context.hpp"
#include "client/derive/samples/symbol_table.hpp"

namespace kymo::derive {

/// Numbers the call paths of waits and allocations, and writes amounts under them.
class Traces {
 public:
  static constexpr size_t kDeepest = 512;

  Traces(CorrelationContext& context, SymbolTable& symbols) : context_(context), symbols_(symbols) {}

  /// The path for a call stack, which is encoded as a `path` of format.hpp. Returns 0 for an empty stack.
  uint32_t path_of(std::string_view frames);
  /// The path of a zone inside the path `parent`, which is 0 for none.
  uint32_t inside(uint32_t parent, LabelId zone);
  /// The path for amounts that are in no zone.
  uint32_t outside();
  [[nodiscard]] bool is_of_zones(uint32_t path) const { return nodes_[path].is_of_zones; }

  /// A text such as "Called from f ← g", with the innermost functions of a path from `path_of`. Omits runtime frames.
  const std::string& words_for(uint32_t path);
  /// The path's innermost function that is not a runtime frame; empty if there is none.
  std::string_view caller_in(uint32_t path);
  /// The "file:line" at which that function made its call; empty if unknown. `frames` must have been given to
  /// `path_of`.
  [[nodiscard]] std::string_view location_in(std::string_view frames) const;

  /// All of a call stack's functions and lines. `frames` is as for `path_of`.
  const std::string& text_of(std::string_view frames);
  /// Writes a stack that the thread has asked for, as a message and as an amount under its path.
  void write_stack(TrackIndex thread, uint32_t path, std::string_view text, Nanos time);

  /// Finds or opens the track for a thread's amounts. `pool` is the id of the memory pool's track, or 0 for waits.
  /// Returns a handle for `write`, or 0 if no track is left.
  uint32_t track_for(TrackIndex thread, uint32_t path, uint32_t pool, Nanos time);
  uint32_t metric(std::string_view name, std::string_view unit);
  void write(uint32_t track, uint32_t path, Nanos time, std::initializer_list<std::pair<uint32_t, int64_t>> amounts);

 private:
  struct Node {
    uint32_t parent = 0;
    uint32_t site = 0;
    uint16_t depth = 0;
    bool is_of_zones = false;
  };
  struct TraceTrack {
    uint32_t id = 0;
    uint32_t path = 0;  // the path whose zones are open
  };

  uint32_t child(uint32_t parent, uint32_t site, bool is_of_zones);
  uint32_t site_for(const SiteRecord& record);
  const std::vector<uint32_t>& functions_at(uint32_t site);

  CorrelationContext& context_;
  SymbolTable& symbols_;
  std::vector<Node> nodes_{1};
  PairMap children_;
  PairMap known_paths_;  // by a 64-bit hash of their frames alone: comparing those would cost more than all the rest
  size_t paths_learnt_ = 0;
  std::unordered_map<uint32_t, std::vector<uint32_t>> functions_;  // by the site of a code address
  // "file:line" by the same key, unless it has only runtime frames
  std::unordered_map<uint32_t, std::string> locations_;
  std::unordered_map<std::string, uint32_t> sites_;
  std::unordered_map<uint32_t, std::string_view> names_;   // by site, except runtime frames; views into `sites_` keys
  std::unordered_map<uint32_t, std::string> words_;        // by path
  std::map<std::string, std::string, std::less<>> texts_;  // by frames
  std::unordered_map<LabelId, uint32_t> zone_sites_;
  std::vector<TraceTrack> tracks_{1};
  PairMap track_indices_;
  uint32_t outside_ = 0;
  std::vector<uint32_t> entered_;
};

}  // namespace kymo::derive
