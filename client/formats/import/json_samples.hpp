#pragma once

#include <map>
#include <unordered_map>

#include "client/formats/import/tape.hpp"
#include "client/formats/import/trace_event.hpp"

namespace kymo {

/// The two kinds of sampled profile in Trace Event JSON: "samples" with "stackFrames", and V8's. Either may come before
/// what explains it, so both wait until `finish`.
class JsonSamples {
 public:
  explicit JsonSamples(Builder& builder) : builder_(builder) {}

  void take_sample(const TraceEvent& sample);
  void take_frame(const std::string& id, const JsonValue& frame);
  /// `data` has a "startTime", a "cpuProfile", or both; or it is itself a whole profile. `key` says of which.
  void take_v8_piece(const std::string& key, Builder::Thread thread, Nanos time, const JsonValue& data);
  Status finish();

 private:
  /// Frames that name their parents, in any order.
  class Frames {
   public:
    uint32_t place_of(std::string_view id);
    /// Name::none makes it no part of the stacks under it.
    void define(uint32_t place, Builder::Name name) { frames_[place].name = name; }
    void adopt(uint32_t child, uint32_t parent) { frames_[child].parent = parent; }
    Builder::Stack stack_of(uint32_t place, Builder& builder);
    [[nodiscard]] size_t size() const { return frames_.size(); }

   private:
    struct Frame {
      std::optional<Builder::Name> name;
      uint32_t parent = kNowhere;
      std::optional<Builder::Stack> stack;
    };
    std::unordered_map<std::string, uint32_t> places_;
    std::vector<Frame> frames_;
  };
  struct Sample {
    Nanos time;
    double weight;
    Place place;
    Builder::Thread thread;
    uint32_t frame;
    Nanos length;
    uint32_t kind;  // its place in `kinds_`
    uint32_t count;
  };
  struct Piece {
    Nanos time;
    uint64_t offset;
    size_t size;
    Place place;
    Builder::Thread thread;
  };

  void check(const Frames& frames);
  void read_nodes(const JsonValue& nodes, Frames& frames);
  void read_profile(std::vector<Piece>& pieces);

  Builder& builder_;
  Status status_;
  Frames frames_;
  Tape samples_{status_};
  static constexpr size_t kMostKinds = 64;

  std::array<bool, kMostKinds> has_fractions_{};            // by kind
  std::vector<std::pair<std::string, std::string>> kinds_;  // events' names and units
  Tape texts_{status_};
  std::map<std::string, std::vector<Piece>> profiles_;
};

}  // namespace kymo
