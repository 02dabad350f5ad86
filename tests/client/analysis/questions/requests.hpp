// Invented captures whose zones have attributes.
#pragma once

#include <nlohmann/json.hpp>

#include "tests/support/queries.hpp"
#include "tests/support/stream_builder.hpp"

namespace kymo::test {

void add_attribute(StreamBuilder& builder, uint32_t thread, const std::string& key, const AttributeValue& value,
                   Nanos time);
/// Finishes the stream, saves it and returns `path`.
std::string save_stream(StreamBuilder& builder, Nanos end, const std::string& path);

struct ServiceShape {
  int requests = 1000;
  double factor = 1;  // for the length of every request
  Nanos tail = 0;     // is added to one request in 50
};
/// A "request" of about 100 us in each millisecond, with a frame. Each has an `endpoint`, a `tenant` and a `size`, and
/// calls "work". Those of the tail have the tenant "acme", and also call "retry".
std::string save_service(const std::string& path, const ServiceShape& shape = {});

/// The command's output, with --json added.
nlohmann::json json_of(Words arguments);

}  // namespace kymo::test
