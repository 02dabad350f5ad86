// Streams a table into a Parquet file, one row group at a time. It has the few types that an export needs: integers,
// texts, and maps from text to text. Each column of a row group is one page, compressed with zstd, and texts go through
// a dictionary.
#pragma once

#include <deque>
#include <unordered_map>

#include "client/formats/parquet/thrift.hpp"
#include "client/formats/streams/output.hpp"

namespace kymo::formats {

/// One column's values in the current row group.
class ParquetColumn {
 public:
  /// A column of a map's keys or values has the `path` of three names.
  ParquetColumn(std::vector<std::string> path, bool is_text) : path_(std::move(path)), is_text_(is_text) {}

  // `repeats` is for the second and later entries of one map.
  void add(int64_t value);
  /// Invalid UTF-8 is replaced.
  void add(std::string_view text, bool repeats = false);
  /// Also an empty map.
  void add_null();

  [[nodiscard]] size_t bytes() const { return values_.size() + 5 * definitions_.count; }
  /// Writes the column's pages, and empties it. Returns its ColumnChunk, and adds its unpacked size to `total`.
  ThriftStruct write(Output& output, int64_t& total);

 private:
  /// Small integers in the format's hybrid encoding, as runs alone.
  struct Runs {
    void add(uint32_t value) {
      if (runs.empty() || runs.back().first != value) runs.emplace_back(value, 0);
      ++runs.back().second;
      ++count;
    }
    [[nodiscard]] std::string encoded(size_t value_bytes) const;

    std::vector<std::pair<uint32_t, uint32_t>> runs;  // each value, and how often it comes
    size_t count = 0;
  };

  void add_levels(bool is_defined, bool repeats);

  std::vector<std::string> path_;
  bool is_text_;
  Runs definitions_;
  Runs repetitions_;
  std::string values_;  // plain: the integers, or the dictionary
  Runs indices_;
  std::deque<std::string> texts_;
  std::unordered_map<std::string_view, uint32_t> dictionary_;
};

class ParquetFile {
 public:
  explicit ParquetFile(Output& output);

  // Declare all columns before the first row. Integers and texts may be null.
  ParquetColumn& add_integers(const std::string& name);
  ParquetColumn& add_texts(const std::string& name);
  /// Returns the column of its keys, and that of its values.
  std::pair<ParquetColumn&, ParquetColumn&> add_map(const std::string& name);

  /// Call it once each column has got the row's value.
  void end_row();
  void finish();

 private:
  void write_row_group();

  Output& output_;
  std::deque<ParquetColumn> columns_;
  std::vector<ThriftStruct> schema_;
  int64_t fields_ = 0;
  std::vector<ThriftStruct> row_groups_;
  int64_t rows_in_group_ = 0;
  int64_t rows_ = 0;
};

}  // namespace kymo::formats
