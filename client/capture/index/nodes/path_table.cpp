#include "client/capture/index/nodes/path_table.hpp"

#include <cassert>

#include <utility>

namespace kymo::capture {

void PathTable::add_amount(uint32_t path, SiteId metric, int64_t value) {
  assert(path < rows.size());
  uint32_t& amount_number = amount_numbers_(path, metric);
  if (amount_number == 0) {
    amounts.push_back({path, metric, 0});
    amount_number = static_cast<uint32_t>(amounts.size());
  }
  add_to(amounts[amount_number - 1].value, value);
}

std::vector<uint32_t> PathTable::merge(const PathTable& other) {
  std::vector<uint32_t> merged_rows(other.rows.size());
  for (size_t row = 1; row < other.rows.size(); ++row) {
    assert(other.rows[row].parent < row);
    merged_rows[row] = child(merged_rows[other.rows[row].parent], other.rows[row].label);
    rows[merged_rows[row]].merge(other.rows[row]);
  }
  for (const PathAmount& amount : other.amounts) add_amount(merged_rows[amount.path], amount.metric, amount.value);
  return merged_rows;
}

std::vector<int64_t> PathTable::self_times() const {
  std::vector<int64_t> times(rows.size());
  for (size_t row = 1; row < rows.size(); ++row) {
    add_to(times[row], rows[row].inclusive);
    add_to(times[rows[row].parent], -rows[row].inclusive);
  }
  times[0] = 0;
  return times;
}

std::vector<bool> PathTable::outermost(const std::vector<uint32_t>& keys) const {
  std::vector<uint32_t> first_child(rows.size());
  std::vector<uint32_t> next(rows.size());
  for (auto row = static_cast<uint32_t>(rows.size() - 1); row != 0; --row)
    next[row] = std::exchange(first_child[rows[row].parent], row);

  std::vector<bool> result(rows.size());
  PairMap open;  // by key, one more than the number of rows above that have it
  for (uint32_t row = first_child[0]; row != 0;) {
    uint32_t& count = open(keys[row], 0);
    count = std::max(count, 1U) + 1;
    result[row] = count == 2;
    if (first_child[row] != 0) {
      row = first_child[row];
      continue;
    }
    for (; row != 0; row = rows[row].parent) {
      --open(keys[row], 0);
      if (next[row] != 0) break;
    }
    row = next[row];
  }
  return result;
}

std::vector<NameRow> PathTable::by_name(const Dictionary& dictionary) const {
  std::vector<uint32_t> names;
  names.reserve(rows.size());
  for (const PathRow& row : rows) names.push_back(dictionary.label(row.label).name);
  const std::vector<bool> is_outermost = outermost(names);
  const std::vector<int64_t> self = self_times();
  NameTable table;
  for (size_t index = 1; index < rows.size(); ++index) {
    NameRow row = static_cast<const NameRow&>(rows[index]);
    row.self = self[index];
    if (!is_outermost[index]) row.inclusive = 0;
    table[names[index]].merge(row);
  }
  return std::move(table.rows);
}

std::string PathTable::encode() const {
  Buffer out;
  out.put_uint(rows.size() - 1);
  for (size_t index = 1; index < rows.size(); ++index) {
    out.put_uint(index - 1 - rows[index].parent);
    out.put_uint(rows[index].label);
    rows[index].write_numbers(out);
  }
  out.put_uint(amounts.size());
  for (const PathAmount& amount : amounts) {
    out.put_uint(amount.path);
    out.put_uint(amount.metric);
    out.put_int(amount.value);
  }
  return std::string(as_text(out.written()));
}

std::optional<PathTable> PathTable::decode(std::string_view bytes, const Dictionary& dictionary) {
  ByteReader in(as_bytes(bytes));
  PathTable table;
  for (size_t count = in.get_uint32(kMaxTableRows); count != 0 && in.ok(); --count) {
    const auto last = static_cast<uint32_t>(table.rows.size() - 1);
    const uint32_t parent = last - in.get_uint32(last);
    const LabelId label = in.get_uint32();
    if (!dictionary.has_label(label) || table.child(parent, label) != last + 1) return std::nullopt;
    table.rows.back().read_numbers(in);
  }
  for (size_t count = in.get_uint32(kMaxTableRows); count != 0 && in.ok(); --count) {
    const PathAmount amount{in.get_uint32(static_cast<uint32_t>(table.rows.size() - 1)), in.get_uint32(),
                            get_total(in)};
    if (!dictionary.has_site(amount.metric)) return std::nullopt;
    table.add_amount(amount.path, amount.metric, amount.value);
  }
  return in.ok() ? std::optional(std::move(table)) : std::nullopt;
}

}  // namespace kymo::capture
