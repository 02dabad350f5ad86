// The options of the commands that look at a scope.
#pragma once

#include "client/cli/arguments.hpp"
#include "client/cli/option_kinds.hpp"

namespace kymo::cli {

/// Adds the query commands to `app`, holds their options during parsing, and puts the given command's in `result`.
class QueryCommands {
 public:
  QueryCommands(CLI::App& app, std::optional<Command>& result) : app_(app), result_(result) {}

  void add_queries();
  void add_export();

 private:
  /// `check` checks the command's own options.
  template <typename Options>
  CLI::App& add_analysis(const std::string& name, const std::string& help, Options& options,
                         const std::function<void()>& check = {});
  void add_stats();
  void choose_data(StatsData data);
  void add_data(CLI::App& command);
  void add_annotate();
  void add_path();
  void add_tree();
  void add_outliers();
  void add_imbalance();
  void add_sql();
  void add_compare();
  void add_check();

  CLI::App& app_;
  std::optional<Command>& result_;
  InfoOptions info_;
  StatsOptions stats_;
  TreeOptions tree_;
  CallersOptions callers_;
  AnnotateOptions annotate_;
  PathOptions path_;
  OutliersOptions outliers_;
  ImbalanceOptions imbalance_;
  SqlOptions sql_;
  CompareOptions compare_;
  CheckOptions check_;
  ExportOptions export_;
};

}  // namespace kymo::cli
