// Names of generated code that were recorded only after the code had run: a compiler may buffer its log, or write its
// map at exit. One pass over a capture notices them, and a second one has them in advance.
#pragma once

#include <unordered_map>
#include <vector>

#include "client/namespaces.hpp"
#include "client/symbols/native/address_space.hpp"

namespace kymo::derive {

/// Those of one stream.
class LateNames {
 public:
  /// Before the second pass, must be given all observations.
  void learn(const Observation& observation);

  /// In either pass, must be given all observations.
  void take(const Observation& observation);
  /// The name for a sample's address, or null. `usual` is the mapping that the observations so far give.
  const Mapping* find(const Observation& sample, uint64_t address, const Mapping* usual);
  /// Whether a second pass would name some samples better.
  [[nodiscard]] bool were_missed() const { return were_missed_; }

 private:
  struct Name {
    uint64_t start = 0;
    Mapping mapping;
    Nanos time = 0;
    bool is_dated = false;
  };
  /// Counts how often each pid has begun another program.
  struct Lives {
    std::unordered_map<uint32_t, uint32_t> counts;

    void take(const Observation& observation);
  };
  /// A pid, which of its lives, and a page.
  using Place = std::tuple<uint32_t, uint32_t, uint64_t>;

  Lives learnt_lives_;
  Lives lives_;
  std::vector<Name> names_;
  std::map<Place, std::vector<uint32_t>> by_page_;  // indices into `names_`
  size_t entries_ = 0;
  /// When generated code was last sampled, and the name that it then had, by pid and address.
  std::map<std::pair<uint32_t, uint64_t>, std::pair<Nanos, std::shared_ptr<const std::string>>> sampled_;
  bool were_missed_ = false;
};

}  // namespace kymo::derive
