// Prints the results of SQL while they are being found, as aligned text, JSON or CSV.
#pragma once

#include "client/analysis/sql/database.hpp"

namespace kymo::cli {

/// Holds back the first rows: to measure the columns, and so that a short result can be found again after damage.
class SqlPrinter {
 public:
  enum class Format { text, json, csv };

  explicit SqlPrinter(Format format) : format_(format) {}

  /// The printer must outlive it.
  SqlSink sink();
  [[nodiscard]] bool has_printed() const { return has_printed_; }
  /// Prints what is left of the last result. JSON has the warnings.
  void finish(const std::vector<std::string>& warnings);

 private:
  void add_row(std::span<const Cell> cells);
  void print_held();
  void print_aligned(const std::vector<std::string>& cells) const;

  Format format_;
  std::optional<std::vector<std::string>> columns_;
  std::vector<std::vector<std::string>> held_;  // cells of text, or else whole lines
  size_t held_bytes_ = 0;
  std::vector<size_t> widths_;
  std::vector<bool> has_text_;
  uint64_t rows_ = 0;
  bool has_heading_ = false;
  bool has_printed_ = false;
};

/// Prints the tables with their columns, and the functions. With a `table`, that one with its columns' meanings.
Status print_sql_schema(const std::string& table);

}  // namespace kymo::cli
