// The baseline for the import benchmark: parses a file with one JSON event per line with simdjson. Prints the number of
// events, and the nanoseconds taken once the file was in memory.
#include <simdjson.h>

#include <chrono>
#include <cstdio>

int main(int count, char** arguments) try {
  if (count != 2) return 2;
  const simdjson::padded_string text = simdjson::padded_string::load(arguments[1]);
  const auto start = std::chrono::steady_clock::now();
  simdjson::dom::parser parser;
  simdjson::dom::document_stream stream = parser.parse_many(text);
  long events = 0;
  for (const simdjson::simdjson_result<simdjson::dom::element> event : stream) events += event.is_object() ? 1 : 0;
  std::printf("%ld %ld\n", events, std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
