// The fixture for tests of the formats that hold call stacks.
#pragma once

#include <doctest/doctest.h>

#include "client/analysis/calls/comparison.hpp"
#include "tests/support/queries.hpp"

namespace kymo::test {

/// A file's contents, imported by the importer that recognises them.
struct Imported {
  explicit Imported(std::string_view contents);

  /// The samples of `event`, or of the default event.
  [[nodiscard]] Run run(const std::string& event = {}) const;
  /// A sorted line for each stack, "outer|inner SAMPLES WEIGHT", or with `has_threads` "thread|outer|inner ...".
  [[nodiscard]] std::string stacks(const std::string& event = {}, bool has_threads = false) const;
  /// The events, each as "name/unit", with the default event first.
  [[nodiscard]] std::string events() const;
  /// "FILE:LINE" of that function.
  [[nodiscard]] std::string source_of(const std::string& function) const;
  [[nodiscard]] Nanos duration() const { return capture->snapshot()->end - capture->snapshot()->begin; }

  std::string format;  // "folded", "perf", "counted", "pprof", or empty
  std::string error;
  std::shared_ptr<Capture> capture;
  std::string warnings;  // one per line, as are the notes
  std::string notes;
};

}  // namespace kymo::test
