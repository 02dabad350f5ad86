// Chooses the run-time names that still get a row of their own once the dictionary has reached its limit.
#pragma once

#include <unordered_map>

#include "client/capture/model/dictionary.hpp"
#include "common/format/block_reader.hpp"

namespace kymo::capture {

/// A name past the limit is admitted from a reserve if its zones are frequent or long. The threshold doubles as the
/// reserve is used, so there is always room for a name that matters more than the names before it.
class LateNames {
 public:
  struct Outcome {
    bool has_admitted = false;
    std::string_view first_refused;  // within the block; empty if no name was refused
  };

  /// Adds the block's names that qualify to the dictionary. Call this before the block is indexed, so that a name has
  /// its row from its first zone in the block.
  Outcome admit(const Block& block, uint32_t stream, Dictionary& dictionary) {
    Outcome outcome;
    if (weights_.size() > kMostRemembered) weights_.clear();
    for (const Use& use : unknown_names_in(block, stream, dictionary)) {
      if (dictionary.find_name(use.name)) continue;
      const bool may_be_long = use.is_open && spent_ < kReserveForOpenZones;
      const auto level = static_cast<unsigned>(std::min(spent_ / kReserveAtEachLevel, kHighestLevel));
      if (may_be_long || use.weight->count >= kLeastCount << level || use.weight->time >= kLeastTime << level) {
        dictionary.add_name(use.name);
        spent_ += 1 + use.name.size() / kUsualNameBytes;
        outcome.has_admitted = true;
      } else if (outcome.first_refused.empty()) {
        outcome.first_refused = use.name;
      }
    }
    return outcome;
  }

 private:
  static constexpr uint64_t kLeastCount = 2;
  static constexpr Nanos kLeastTime = 100 * kMicrosecond;
  // The reserve is counted in names of the usual length.
  static constexpr size_t kUsualNameBytes = 128;
  static constexpr size_t kReserveAtEachLevel = 8192;
  static constexpr size_t kReserveForOpenZones = 8 * kReserveAtEachLevel;
  static constexpr size_t kHighestLevel = 44;
  static constexpr size_t kMostRemembered = size_t{1} << 18U;

  struct Weight {
    uint64_t count = 0;
    Nanos time = 0;
  };
  struct Use {
    std::string_view name;
    Weight* weight = nullptr;
    Nanos begin = 0;
    uint32_t depth = 0;
    bool is_open = true;  // at the end of the block
  };

  /// The block's zones whose names the dictionary has no room for. Each is added to its name's weight.
  std::vector<Use> unknown_names_in(const Block& block, uint32_t stream, Dictionary& dictionary) {
    std::vector<Use> uses;
    std::vector<size_t> open;
    uint32_t depth = block.header.start_depth;
    const Payload* next_payload = block.payloads.data();
    for (size_t event = 0; event < block.symbols.size(); ++event) {
      const Symbol symbol = block.palette[block.symbols[event]];
      const EventKind kind = kind_of(symbol);
      const std::string_view text = has_payload(symbol) ? next_payload++->text : std::string_view();
      if (kind == EventKind::begin || kind == EventKind::begin_named) ++depth;
      if (kind == EventKind::end || kind == EventKind::cut) depth = kind == EventKind::end ? depth - 1 : 0;
      for (; !open.empty() && uses[open.back()].depth > depth; open.pop_back()) {
        Use& use = uses[open.back()];
        use.is_open = false;
        use.weight->time = std::min(use.weight->time + block.times[event] - use.begin, kLatestTime);
      }
      if (kind != EventKind::begin_named ||
          !dictionary.is_overflow(dictionary.with_name(dictionary.label_of(stream, site_of(symbol)), text)))
        continue;
      Weight& weight = weights_[std::hash<std::string_view>()(text)];
      ++weight.count;
      open.push_back(uses.size());
      uses.push_back({text, &weight, block.times[event], depth});
    }
    return uses;
  }

  std::unordered_map<size_t, Weight> weights_;  // by a hash of the name
  size_t spent_ = 0;
};

}  // namespace kymo::capture
