// The subject's scenarios, recorded in every way, and what the command line says of them.
#pragma once

#include "tests/support/queries.hpp"

namespace kymo::test {

/// By their JSON pointer within a row, without its first slash. A null is left out.
using Numbers = std::map<std::string, double>;

/// Nanoseconds, less what the clock of a nap may be ahead of Kymo's.
inline double nap_of(double milliseconds) {
  return 0.99 * milliseconds * kMillisecond;
}

struct Recording {
  std::string path;
  Words options;  // for every query

  /// The command's first word, then the path, the rest and the options.
  [[nodiscard]] Words command(Words words) const;
  /// By name. A command that fails throws.
  [[nodiscard]] std::map<std::string, Numbers> rows(const Words& words, const std::string& list = "/rows") const;
  /// One key of each row, in order, and each with a space after it.
  [[nodiscard]] std::string column(const Words& words, const std::string& key) const;
  [[nodiscard]] std::string json(const Words& words, const std::string& pointer) const {
    return json_at(pointer, command(words));
  }
};

Recording launched(const Folder& folder, const Words& program);
/// Once it has said that it is ready.
Recording joined(const Folder& folder, const Words& program, const Words& variables = {});

Words subject(const std::string& scenario);

/// Launched; the same indexed again, and derived again; through KYMO_OUTPUT; and joined when all is over. The last two
/// see only one process.
void in_every_way(const std::string& scenario, const std::function<void(const Recording&)>& check,
                  bool has_children = false);

}  // namespace kymo::test
