// Helpers for formats whose samples have no times. Such samples are laid end to end, with lengths by their weights.
#pragma once

#include <algorithm>
#include <cmath>

#include "client/formats/builder/builder.hpp"
#include "client/formats/builder/spill_file.hpp"

namespace kymo::formats {

constexpr std::string_view kNoStackName = "[no stack]";
constexpr std::string_view kUntimedRemark = "there are no times, so samples were laid one after another by weight";

/// How long a weight of 1 is drawn: a millisecond, unless the whole would then take hours.
inline double nanos_per_weight(int64_t total) {
  return total <= 10'000'000 ? 1e6 : total <= 10'000'000'000 ? 1e3 : 1;
}

/// Adds the sample at `clock`, and advances `clock` to the sample's end.
inline void lay_sample(Builder& builder, Builder::Thread thread, Builder::Event event, Builder::Stack stack,
                       Nanos& clock, double scale, int64_t weight, uint32_t count = 1, std::string_view details = {}) {
  const Nanos length = std::llround(std::clamp(static_cast<double>(weight) * scale, 1.0, double{Builder::kMostWeight}));
  builder.sample(thread, event, stack, clock, length, weight, count, details);
  clock = std::min(clock + length, kLatestTime - length);
}

/// Keeps records, on disk if they are many, for an importer that can only make sense of them at the end of its input.
class Backlog {
 public:
  void add(std::string_view record) {
    spill_file_.append(as_text(bytes_of(static_cast<uint32_t>(record.size()))));
    spill_file_.append(record);
  }

  /// Gives the records to `take` in their order, until that returns false.
  Status replay(const std::function<bool(std::string_view)>& take) {
    constexpr size_t kWindowBytes = size_t{1} << 20U;
    SpillReader reader(spill_file_, kWindowBytes);
    for (uint64_t offset = 0; offset < spill_file_.size();) {
      const auto size = load<uint32_t>(as_bytes(reader.read(offset, sizeof(uint32_t))).data());
      const std::string_view record = reader.read(offset + sizeof size, size);
      if (!status_.ok() || !take(record)) break;
      offset += sizeof size + size;
    }
    return status_;
  }

  [[nodiscard]] const Status& status() const { return status_; }

 private:
  Status status_;
  SpillFile spill_file_{status_};
};

}  // namespace kymo::formats
