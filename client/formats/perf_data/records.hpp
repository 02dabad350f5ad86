// The records that the kernel writes into perf.data. perf_event_open(2) describes them.
#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <vector>

#include "client/namespaces.hpp"
#include "common/base/bytes.hpp"
#include "common/format/observation.hpp"

namespace kymo::formats {

/// Reads fields of fixed width. Past the end it gives zeros, and is no longer `ok`.
class PerfFields {
 public:
  explicit PerfFields(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(uint64_t size) {
    ok_ = ok_ && size <= rest_.size();
    const std::string_view taken = rest_.substr(0, ok_ ? size : 0);
    rest_.remove_prefix(ok_ ? size : rest_.size());
    return taken;
  }
  std::string_view words(uint64_t count) { return bytes(count <= UINT32_MAX ? count * sizeof(uint64_t) : UINT64_MAX); }
  template <typename T = uint64_t>
  T get() {
    const std::string_view taken = bytes(sizeof(T));
    return ok_ ? load<T>(as_bytes(taken).data()) : T{};
  }
  /// The rest, up to a zero byte.
  [[nodiscard]] std::string_view text() const { return rest_.substr(0, rest_.find('\0')); }
  /// A text after its size, as the file's header has them.
  std::string_view sized_text() { return PerfFields(bytes(get<uint32_t>())).text(); }

  [[nodiscard]] std::string_view rest() const { return rest_; }
  [[nodiscard]] bool ok() const { return ok_; }

 private:
  std::string_view rest_;
  bool ok_ = true;
};

/// Whose a record is, and when and where it was written. The event's `sample_type` says which of these it has.
struct PerfOrigin {
  uint32_t pid = 0;
  uint32_t thread = 0;
  uint64_t time = 0;
  uint64_t id = 0;
  uint32_t core = kNoCore;
};

struct PerfSample {
  struct Count {
    uint64_t value = 0;
    uint64_t id = 0;
  };

  PerfOrigin origin;
  uint64_t address = 0;
  uint64_t period = 1;
  std::vector<Count> counts;  // of a group that its leader samples
  std::string_view chain;
  std::string_view raw;
  std::string_view registers;  // of 64-bit user code
  std::string_view stack;
};

/// A record's `body` is what follows its header. None if it is too short.
std::optional<PerfSample> read_perf_sample(const perf_event_attr& event, std::string_view body);
/// For a record that is no sample.
PerfOrigin read_perf_origin(const perf_event_attr& event, std::string_view body);
/// The id of a record's event. All events of a file have it in the same place, so `event` may be any of them.
uint64_t read_perf_id(const perf_event_attr& event, bool is_sample, std::string_view body);

}  // namespace kymo::formats
