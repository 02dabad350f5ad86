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

  /// Of a `path` of format.hpp. 0 for an empty one.
  uint32_t path_of(std::string_view frames);
  /// Of a zone inside the path `parent`, which is 0 for none.
  uint32_t inside(uint32_t parent, LabelId zone);
  /// For what is in no zone.
  uint32_t outside();
  [[nodiscard]] bool is_of_zones(uint32_t path) const { return nodes_[path].is_of_zones; }

  /// The innermost functions of one from `path_of`, in words.
  const std::string& words_for(uint32_t path);
  /// The innermost one of those; empty if there is none.
  std::string_view caller_in(uint32_t path);
  /// Where that made its call, as "file:line"; empty if that is not known. `path_of` must have had the frames.
  [[nodiscard]] std::string_view place_in(std::string_view frames) const;

  /// `pool` is the id of that track, or 0 for waits.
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
    uint32_t path = 0;  // that is open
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
  std::unordered_map<uint32_t, std::vector<uint32_t>> functions_;  // by the site of a place
  std::unordered_map<uint32_t, std::string> places_;               // the same, unless all of those are plumbing
  std::unordered_map<std::string, uint32_t> sites_;
  std::unordered_map<uint32_t, std::string_view> names_;  // of the sites that are not runtime frames
  std::unordered_map<uint32_t, std::string> words_;       // by path
  std::unordered_map<LabelId, uint32_t> zone_sites_;
  std::vector<TraceTrack> tracks_{1};
  PairMap track_places_;
  uint32_t outside_ = 0;
  std::vector<uint32_t> entered_;
};

}  // namespace kymo::derive
