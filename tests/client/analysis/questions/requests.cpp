#include "tests/client/analysis/questions/requests.hpp"

namespace kymo::test {

void add_attribute(StreamBuilder& builder, uint32_t thread, const std::string& key, const AttributeValue& value,
                   Nanos time) {
  builder.event(thread, value.event_kind(), key, time, value.number, value.event_text());
}

std::string save_stream(StreamBuilder& builder, Nanos end, const std::string& path) {
  builder.finish(end);
  LiveCapture live;
  live.catch_up(builder.bytes());
  return live.save(path);
}

std::string save_service(const std::string& path, const ServiceShape& shape) {
  StreamBuilder builder(1);
  builder.frame(0, 0);
  for (int request = 0; request < shape.requests; ++request) {
    Nanos time = request * kMillisecond;
    const bool is_slow = shape.tail != 0 && request % 50 == 7;
    builder.begin(0, "request", time);
    add_attribute(builder, 0, "endpoint", AttributeValue::of_text(request % 3 == 0 ? "/search" : "/user"), time);
    add_attribute(builder, 0, "tenant", AttributeValue::of_text(is_slow ? "acme" : "globex"), time);
    add_attribute(builder, 0, "size", AttributeValue::of_integer(request), time);
    builder.begin(0, "work", time);
    builder.end(0, time += static_cast<Nanos>(shape.factor * (100'000 + request % 10 * 100)));
    if (is_slow) {
      builder.begin(0, "retry", time);
      builder.end(0, time += shape.tail);
    }
    builder.end(0, time);
    builder.frame(0, (request + 1) * kMillisecond);
    if (request % 200 == 199) builder.flush(0);
  }
  return save_stream(builder, shape.requests * kMillisecond, path);
}

nlohmann::json json_of(Words arguments) {
  arguments.emplace_back("--json");
  return nlohmann::json::parse(must_succeed(kymo(arguments)));
}

}  // namespace kymo::test
