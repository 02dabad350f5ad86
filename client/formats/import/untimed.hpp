// For formats whose samples have no times. Those are laid one after another, each as long as it is heavy.
#pragma once

#include <algorithm>
#include <cmath>

#include "client/formats/import/builder.hpp"

namespace kymo {

/// The weights of one event may add up to this, which leaves room to lay them out.
constexpr int64_t kMostWeight = int64_t{1} << 60;

constexpr std::string_view kNoStackName = "[no stack]";
constexpr std::string_view kUntimedRemark = "there are no times, so samples were laid one after another by weight";

/// How long a weight of 1 is drawn: a millisecond, unless the whole would then take hours.
inline double nanos_per_weight(int64_t total) {
  return total <= 10'000'000 ? 1e6 : total <= 10'000'000'000 ? 1e3 : 1;
}

/// Adds the sample at `clock`, and moves that to its end.
inline void lay_sample(Builder& builder, Builder::Thread thread, Builder::Event event, Builder::Stack stack,
                       Nanos& clock, double scale, int64_t weight, uint32_t count = 1) {
  const Nanos length = std::llround(std::clamp(static_cast<double>(weight) * scale, 1.0, double{kMostWeight}));
  builder.sample(thread, event, stack, clock, length, weight, count);
  clock = std::min(clock + length, kLatestTime - length);
}

/// Keeps records, on disk if they are many, for an importer that can only make sense of them at the end of its input.
class Backlog {
 public:
  void add(std::string_view record) {
    held_ += as_text(bytes_of(static_cast<uint32_t>(record.size())));
    held_ += record;
    if (held_.size() >= kHeldBytes) put_away();
  }

  /// Gives the records to `take` in their order, until that returns false.
  Status replay(const std::function<bool(std::string_view)>& take) {
    if (!batches_.empty()) put_away();
    if (batches_.empty() && status_.ok()) give_held(take);
    uint64_t offset = 0;
    for (size_t batch = 0; batch < batches_.size() && status_.ok(); offset += batches_[batch++]) {
      held_.resize(batches_[batch]);
      if (!file_.read_at(offset, {reinterpret_cast<uint8_t*>(held_.data()), held_.size()}))
        return Error{"cannot read " + file_.name()};
      if (!give_held(take)) break;
    }
    return status_;
  }

  [[nodiscard]] const Status& status() const { return status_; }

 private:
  static constexpr size_t kHeldBytes = size_t{1} << 20U;

  void put_away() {
    if (!file_.is_open() && status_.ok()) {
      Result<File> file = File::create_spool();
      if (file.ok()) file_ = std::move(*file);
      if (!file.ok()) status_ = file.error();
    }
    if (status_.ok()) status_ = file_.write_at(size_, as_bytes(held_));
    size_ += batches_.emplace_back(held_.size());
    held_.clear();
  }

  bool give_held(const std::function<bool(std::string_view)>& take) const {
    for (std::string_view rest = held_; !rest.empty();) {
      const auto size = load<uint32_t>(as_bytes(rest).data());
      if (!take(rest.substr(sizeof size, size))) return false;
      rest.remove_prefix(sizeof size + size);
    }
    return true;
  }

  std::string held_;
  File file_;
  uint64_t size_ = 0;
  std::vector<size_t> batches_;  // their sizes
  Status status_;
};

}  // namespace kymo
