// Counts the samples in code without names, and says what would name it once that is much.
#pragma once

#include "client/derive/track_writer.hpp"

namespace kymo::derive {

class UnnamedCode {
 public:
  explicit UnnamedCode(TrackWriter& writer) : writer_(writer) {}

  /// Notes which runtimes the program has.
  void take(const Observation& observation);
  /// Counts a sample by its innermost frame of user code. `module` is null for code without a file.
  void count(const std::string* module, bool has_name);
  /// Warns of each module that has a tenth of the samples so far, unless that has been done.
  void report();

 private:
  struct Count {
    uint64_t samples = 0;
    bool is_reported = false;
  };

  TrackWriter& writer_;
  uint64_t samples_ = 0;
  std::map<const std::string*, Count> unnamed_;
  bool has_node_ = false;
};

}  // namespace kymo::derive
