// --per-machine: runs any query once for each machine, and joins what the runs print into one answer.
//
//   text   each machine's name as a heading over its answer
//   JSON   {"machines": [{"machine": NAME, ...its answer's keys}]}
//   CSV    one table, with a first column `machine`, and every column that any machine's answer has
#pragma once

#include "client/cli/query.hpp"

namespace kymo::cli {

class MachineSplit {
 public:
  explicit MachineSplit(const QueryOptions& options) : options_(options) {}

  /// Returns the exit status, which is a failure only if no machine has an answer. After kRetryAfterRebuild, the next
  /// call goes on with the machine whose run met the damage.
  int run(const Query& whole, const std::function<int(Query&)>& run_query);

 private:
  struct Answer {
    std::string machine;
    std::string text;  // as it was printed, for JSON and CSV
  };

  int run_one(Query& query, const std::string& name, const std::function<int(Query&)>& run_query);
  void print_joined_json() const;
  void print_joined_csv() const;

  const QueryOptions& options_;
  MachineIndex next_{0};
  MachineIndex last_heading_ = kNoMachine;
  int failure_ = 0;
  std::vector<Answer> answers_;
  std::set<std::string> printed_warnings_;
};

}  // namespace kymo::cli
