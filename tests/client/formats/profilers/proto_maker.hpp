// Writes protobuf messages for tests, as sums of fields. The tests give Perfetto's field numbers themselves, so that a
// wrong one in the importer shows.
#pragma once

#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

namespace kymo::test::proto {

inline std::string number(uint32_t field, int64_t value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_int64(field, value);
  return bytes;
}

inline std::string fixed(uint32_t field, uint64_t value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_fixed64(field, value);
  return bytes;
}

inline std::string list(uint32_t field, const std::vector<int64_t>& values) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_packed_int64(field, values.begin(), values.end());
  return bytes;
}

/// A string, or a message.
inline std::string text(uint32_t field, const std::string& value) {
  std::string bytes;
  protozero::pbf_writer(bytes).add_string(field, value);
  return bytes;
}

inline std::string packet(const std::string& fields, int64_t sequence = 1) {
  return text(1, number(10, sequence) + fields);
}

inline std::string interned(uint32_t field, int64_t iid, const std::string& value) {
  return text(field, number(1, iid) + text(2, value));
}

/// A track event on the track `uuid`, or with 0 on its sequence's usual one.
inline std::string event(int64_t time, int64_t type, int64_t uuid, const std::string& fields = {},
                         int64_t sequence = 1) {
  return packet(
      number(8, time) + number(13, 2) + text(11, number(9, type) + (uuid != 0 ? number(11, uuid) : "") + fields),
      sequence);
}

inline std::string thread(int64_t uuid, int64_t pid, int64_t tid, const std::string& name) {
  return packet(text(60, number(1, uuid) + text(4, number(1, pid) + number(2, tid) + text(5, name))));
}

}  // namespace kymo::test::proto
