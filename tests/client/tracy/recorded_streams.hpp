// The streams that were recorded from every_event.cpp with Tracy's own client. See README.md.
#pragma once

#include <cstdint>
#include <stdexcept>

#include "tests/support/folder.hpp"

namespace kymo::test {

struct RecordedStream {
  std::string_view name;
  uint32_t protocol;

  [[nodiscard]] bool has_fibers() const { return name.ends_with("fibers"); }
  [[nodiscard]] bool crashes() const { return name.ends_with("crash"); }

  /// What follows the handshake's status byte.
  [[nodiscard]] std::string bytes() const { return contents_of(".stream").substr(1); }
  [[nodiscard]] std::string csv() const { return contents_of(".csv"); }

 private:
  [[nodiscard]] std::string contents_of(const char* extension) const {
    const std::string path = std::string(KYMO_SOURCE "/tests/client/tracy/streams/").append(name).append(extension);
    std::string contents = read_file(path);
    if (contents.empty()) throw std::runtime_error("cannot read " + path);
    return contents;
  }
};

constexpr RecordedStream kPlainStream{"0.14", 82};
constexpr RecordedStream kCrashStream{"0.14-crash", 82};
constexpr RecordedStream kRecordedStreams[] = {{"0.11.1", 69},      {"0.12-fibers", 74},    {"0.13", 76}, kPlainStream,
                                               {"0.14-fibers", 82}, {"0.14-on-demand", 82}, kCrashStream};

}  // namespace kymo::test
