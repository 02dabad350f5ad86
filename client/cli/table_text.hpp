// Lays out a table as lines of text: the rows' names first, and then as many columns as there is room for.
#pragma once

#include "client/analysis/reports/table.hpp"
#include "client/analysis/short_names.hpp"

namespace kymo::cli {

/// With a width, columns of only zeros are left out, then the less important ones until the names have room, and names
/// that are still too long are shortened. Without one, nothing is left out. A row's depth indents its name.
class TableText {
 public:
  /// `heading` is that of the names.
  TableText(Table table, std::string heading, std::optional<size_t> width);

  /// One line, or two if there are metrics, whose names go above.
  [[nodiscard]] std::vector<std::string> headings() const;
  [[nodiscard]] size_t rows() const { return table_.rows.size(); }
  [[nodiscard]] std::string line(size_t row_index) const;

  /// The titles of the columns that have values, but no room.
  [[nodiscard]] const std::vector<std::string>& left_out() const { return left_out_; }

 private:
  struct Shown {
    size_t column = 0;
    size_t width = 0;
    std::string metric;
    std::string title;
  };

  void measure_columns();
  void fit(size_t width);
  [[nodiscard]] std::string indent_of(const TableRow& row) const;
  [[nodiscard]] std::string name_cell(const TableRow& row) const;
  [[nodiscard]] std::string joined(const std::string& name,
                                   const std::function<std::string(const Shown&)>& cell_of) const;

  Table table_;
  std::string heading_;
  bool is_limited_;
  bool notes_follow_names_ = true;
  std::vector<Shown> shown_;
  std::vector<std::string> left_out_;
  size_t name_width_ = 0;
  uint32_t deepest_ = 0;
  size_t indent_step_ = 2;
  size_t most_indents_ = 60;  // a deeper row has its level in brackets
  NameShortener names_;
  NameShortener notes_;
};

}  // namespace kymo::cli
