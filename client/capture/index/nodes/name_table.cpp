#include "client/capture/index/nodes/name_table.hpp"

namespace kymo::capture {
namespace {

void write_wide(Buffer& out, __uint128_t value) {
  out.put_uint(static_cast<uint64_t>(value));
  out.put_uint(static_cast<uint64_t>(value >> 64U));
}

__uint128_t read_wide(ByteReader& in) {
  const uint64_t low = in.get_uint();
  return static_cast<__uint128_t>(in.get_uint()) << 64U | low;
}

}  // namespace

void NameRow::write_numbers(Buffer& out) const {
  out.put_uint(finished);
  out.put_uint(unfinished);
  out.put_int(inclusive);
  if (finished == 0) return;
  out.put_int(min);
  if (finished == 1) return;
  out.put_int(max);
  write_wide(out, sum);
  write_wide(out, squares);
}

void NameRow::read_numbers(ByteReader& in) {
  const uint64_t count = in.get_uint();
  unfinished = in.get_uint();
  inclusive = get_total(in);
  if (count == 1) add_finished(get_total(in));
  if (count <= 1) return;
  finished = count;
  min = get_total(in);
  max = get_total(in);
  sum = read_wide(in);
  squares = read_wide(in);
}

void NameRow::merge(const NameRow& other) {
  finished += other.finished;
  unfinished += other.unfinished;
  unmeasured += other.unmeasured;
  add_to(inclusive, other.inclusive);
  add_to(self, other.self);
  min = std::min(min, other.min);
  max = std::max(max, other.max);
  sum += other.sum;
  squares += other.squares;
}

uint32_t NameTable::slot(NameId name) {
  const auto [entry, added] = slots_.try_emplace(name, static_cast<uint32_t>(rows.size()));
  if (added) rows.push_back({.name = name});
  return entry->second;
}

void NameTable::merge(const std::vector<NameRow>& others) {
  for (const NameRow& row : others) (*this)[row.name].merge(row);
}

}  // namespace kymo::capture
