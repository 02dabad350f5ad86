#include "client/formats/parquet/file.hpp"

#include <zstd.h>

#include "client/capture/model/text.hpp"

namespace kymo::formats {
namespace {

// The numbers of parquet.thrift.
namespace parquet {
constexpr int kInt64 = 2;
constexpr int kByteArray = 6;
constexpr int kRequired = 0;
constexpr int kOptional = 1;
constexpr int kRepeated = 2;
constexpr int kUtf8 = 0;
constexpr int kMap = 1;
constexpr int kPlain = 0;
constexpr int kRle = 3;
constexpr int kRleDictionary = 8;
constexpr int kZstd = 6;
constexpr int kDataPage = 0;
constexpr int kDictionaryPage = 2;
constexpr std::string_view kMagic = "PAR1";
}  // namespace parquet

std::string with_length(std::string_view bytes) {
  return std::string(as_text(bytes_of(static_cast<uint32_t>(bytes.size())))).append(bytes);
}

/// Returns the page's unpacked size, with its header. `field` is where the PageHeader has `details`.
int64_t write_page(Output& output, int type, int field, const ThriftStruct& details, std::string_view contents) {
  std::string packed(ZSTD_compressBound(contents.size()), '\0');
  const size_t size = ZSTD_compress(packed.data(), packed.size(), contents.data(), contents.size(), 1);
  // With room for the worst case, it fails only for lack of memory.
  if (ZSTD_isError(size) != 0) throw std::bad_alloc();
  packed.resize(size);
  const std::string header =
      ThriftStruct().i32(1, type).i32(2, std::ssize(contents)).i32(3, std::ssize(packed)).child(field, details).bytes();
  output.write(header);
  output.write(packed);
  return std::ssize(header) + std::ssize(contents);
}

ThriftStruct text_field(const std::string& name, int repetition) {
  return ThriftStruct().i32(1, parquet::kByteArray).i32(3, repetition).text(4, name).i32(6, parquet::kUtf8);
}

}  // namespace

std::string ParquetColumn::Runs::encoded(size_t value_bytes) const {
  std::string out;
  for (const auto& [value, length] : runs) {
    append_varint(out, uint64_t{length} << 1U);
    out += as_text(bytes_of(value)).substr(0, value_bytes);
  }
  return out;
}

void ParquetColumn::add_levels(bool is_defined, bool repeats) {
  definitions_.add(is_defined ? 1 : 0);
  if (path_.size() > 1) repetitions_.add(repeats ? 1 : 0);
}

void ParquetColumn::add(int64_t value) {
  add_levels(true, false);
  values_ += as_text(bytes_of(value));
}

void ParquetColumn::add(std::string_view text, bool repeats) {
  add_levels(true, repeats);
  if (!indices_.runs.empty() && texts_[indices_.runs.back().first] == text)
    return indices_.add(indices_.runs.back().first);
  auto known = dictionary_.find(text);
  if (known == dictionary_.end()) {
    known = dictionary_.emplace(texts_.emplace_back(text), dictionary_.size()).first;
    values_ += with_length(valid_utf8(text));
  }
  indices_.add(known->second);
}

void ParquetColumn::add_null() {
  add_levels(false, false);
}

ThriftStruct ParquetColumn::write(Output& output, int64_t& total) {
  using namespace parquet;
  const auto start = static_cast<int64_t>(output.size());
  const auto count = static_cast<int64_t>(definitions_.count);
  const bool has_dictionary = !texts_.empty();
  int64_t unpacked = 0;
  if (has_dictionary)
    unpacked +=
        write_page(output, kDictionaryPage, 7, ThriftStruct().i32(1, std::ssize(texts_)).i32(2, kPlain), values_);

  std::string page =
      (path_.size() > 1 ? with_length(repetitions_.encoded(1)) : "") + with_length(definitions_.encoded(1));
  const size_t index_bits = std::max<size_t>(std::bit_width(texts_.size() - 1), 1);
  page += has_dictionary ? static_cast<char>(index_bits) + indices_.encoded((index_bits + 7) / 8) : values_;
  const auto data_start = static_cast<int64_t>(output.size());
  unpacked += write_page(
      output, kDataPage, 5,
      ThriftStruct().i32(1, count).i32(2, has_dictionary ? kRleDictionary : kPlain).i32(3, kRle).i32(4, kRle), page);

  ThriftStruct metadata;
  metadata.i32(1, is_text_ ? kByteArray : kInt64);
  has_dictionary ? metadata.i32_list(2, {kPlain, kRle, kRleDictionary}) : metadata.i32_list(2, {kPlain, kRle});
  metadata.text_list(3, path_)
      .i32(4, kZstd)
      .i64(5, count)
      .i64(6, unpacked)
      .i64(7, static_cast<int64_t>(output.size()) - start)
      .i64(9, data_start);
  if (has_dictionary) metadata.i64(11, start);
  total += unpacked;
  *this = ParquetColumn(path_, is_text_);
  return ThriftStruct().i64(2, start).child(3, metadata);
}

ParquetFile::ParquetFile(Output& output) : output_(output), schema_(1) {
  output_.write(parquet::kMagic);
}

ParquetColumn& ParquetFile::add_integers(const std::string& name) {
  ++fields_;
  schema_.push_back(ThriftStruct().i32(1, parquet::kInt64).i32(3, parquet::kOptional).text(4, name));
  return columns_.emplace_back(std::vector{name}, false);
}

ParquetColumn& ParquetFile::add_texts(const std::string& name) {
  ++fields_;
  schema_.push_back(text_field(name, parquet::kOptional));
  return columns_.emplace_back(std::vector{name}, true);
}

std::pair<ParquetColumn&, ParquetColumn&> ParquetFile::add_map(const std::string& name) {
  using namespace parquet;
  ++fields_;
  schema_.insert(schema_.end(), {ThriftStruct().i32(3, kRequired).text(4, name).i32(5, 1).i32(6, kMap),
                                 ThriftStruct().i32(3, kRepeated).text(4, "key_value").i32(5, 2),
                                 text_field("key", kRequired), text_field("value", kRequired)});
  ParquetColumn& keys = columns_.emplace_back(std::vector<std::string>{name, "key_value", "key"}, true);
  return {keys, columns_.emplace_back(std::vector<std::string>{name, "key_value", "value"}, true)};
}

void ParquetFile::end_row() {
  constexpr int64_t kRowsPerGroup = 1 << 18;
  constexpr int64_t kRowsPerCheck = 16;
  constexpr size_t kMostBytes = size_t{48} << 20U;
  if (++rows_in_group_ % kRowsPerCheck != 0) return;
  size_t bytes = 0;
  for (const ParquetColumn& column : columns_) bytes += column.bytes();
  if (rows_in_group_ == kRowsPerGroup || bytes > kMostBytes) write_row_group();
}

void ParquetFile::write_row_group() {
  std::vector<ThriftStruct> chunks;
  int64_t unpacked = 0;
  for (ParquetColumn& column : columns_) chunks.push_back(column.write(output_, unpacked));
  row_groups_.push_back(ThriftStruct().children(1, chunks).i64(2, unpacked).i64(3, rows_in_group_));
  rows_ += std::exchange(rows_in_group_, 0);
}

void ParquetFile::finish() {
  if (rows_in_group_ != 0) write_row_group();
  schema_[0] = ThriftStruct().text(4, "kymo").i32(5, fields_);
  const std::string footer = ThriftStruct()
                                 .i32(1, 1)
                                 .children(2, schema_)
                                 .i64(3, rows_)
                                 .children(4, row_groups_)
                                 .text(6, "kymo version " KYMO_VERSION " (build release)")
                                 .bytes();
  output_.write(footer);
  output_.write(as_text(bytes_of(static_cast<uint32_t>(footer.size()))));
  output_.write(parquet::kMagic);
}

}  // namespace kymo::formats
