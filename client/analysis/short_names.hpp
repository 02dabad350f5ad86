// Shortens long names so that each keeps the part that tells it from the others: "Load /G…SM_Rock_12.uasset".
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "client/namespaces.hpp"

namespace kymo::analysis {

/// All names are valid UTF-8. What is left out shows as "…". Characters are kept in this order: the words in which the
/// name differs from similar names, its end and its start, and last what is in brackets, such as template arguments.
class NameShortener {
 public:
  /// `names` are those that are shown together.
  explicit NameShortener(std::vector<std::string> names = {});

  /// The name in at most so many characters. It need not be one of the names.
  [[nodiscard]] std::string shorten(std::string_view name, size_t characters) const;
  /// The name, shortened until `width_of` gives at most `room`.
  [[nodiscard]] std::string fit(std::string_view name, float room,
                                const std::function<float(std::string_view)>& width_of) const;

 private:
  /// The offsets, in ascending order, at which other names stop agreeing with this one.
  [[nodiscard]] std::vector<size_t> forks_of(std::string_view name) const;

  std::vector<std::string> names_;  // sorted
};

}  // namespace kymo::analysis
