// Says which names of two captures stand for the same function.
//
// Most names match by their text. Functions that share a name need more: one capture may have seen only one of them and
// so call it `update`, while the other has `update (a.c)` and `update (b.c)`.
#pragma once

#include <unordered_map>

#include "client/capture/model/dictionary.hpp"
#include "client/namespaces.hpp"

namespace kymo::analysis {

class NameMatching {
 public:
  /// The dictionaries must outlive this object. `of_samples` matches sampled functions in place of zones.
  NameMatching(const Dictionary& before, const Dictionary& after, bool of_samples);

  /// The name under which a comparison lists a name of the old capture, or of the new one. The two are equal exactly
  /// if they mean the same function, or the same name that the user gave.
  [[nodiscard]] std::string_view old_name(NameId name) const;
  [[nodiscard]] std::string_view new_name(NameId name) const;

 private:
  const Dictionary& before_;
  const Dictionary& after_;
  // Only the names that do not keep their text.
  std::unordered_map<NameId, std::string> old_names_;
  std::unordered_map<NameId, std::string> new_names_;
};

}  // namespace kymo::analysis
