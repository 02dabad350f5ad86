#pragma once

#include "client/analysis/scope_walk.hpp"
#include "client/viewer/models/job.hpp"

namespace kymo::viewer {

/// All that an answer depends on, apart from the snapshot. What does not matter to it keeps its default.
struct QueryKey {
  Scope scope;
  uint64_t subject = 0;  // a function, a site or a moment
  std::array<int64_t, 3> options{};

  bool operator==(const QueryKey&) const = default;
};

/// Where answers come from.
struct QuerySource {
  std::shared_ptr<Capture> capture;
  std::shared_ptr<const Snapshot> snapshot;
  std::function<void()> wake;
  /// The question changes by itself, as the range of a live view does, so work that is under way is finished first.
  bool is_patient = false;
};

/// What the window shows of any answer that is on its way.
class Pending {
 public:
  Pending() = default;
  virtual ~Pending() = default;
  Pending(const Pending&) = delete;
  Pending& operator=(const Pending&) = delete;

  /// Once it has taken long enough to be shown.
  [[nodiscard]] virtual std::optional<double> progress() const = 0;
  /// Until the question changes, or `retry`.
  virtual void cancel() = 0;
  void retry() { asked_.reset(); }

  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  [[nodiscard]] bool is_settled() const { return is_settled_; }

 protected:
  std::optional<QueryKey> asked_;
  bool is_cancelled_ = false;
  bool is_settled_ = true;
};

/// Works out a value in the background, again whenever the question changes, and now and then for newer data.
template <typename T>
class AsyncQuery final : public Pending {
 public:
  /// Returns none if it is cancelled.
  using Work = std::function<std::optional<T>(Reader&, const Snapshot&, const OnProgress&)>;

  /// Returns a value when there is a new one. While a scrub goes on, that may be of an earlier question.
  std::optional<T> follow(const QuerySource& source, const QueryKey& query_key, const Work& work) {
    std::optional<T> value;
    if (job_ != nullptr && job_->result() != nullptr) {
      value = std::move(*job_->result());
      job_.reset();
      next_refresh_ = now() + std::max(kLiveInterval, 3 * (now() - started_));
    }
    const bool is_new = asked_ != query_key;
    if (is_new && !source.is_patient && now() - started_ > kBlink) job_.reset();
    if (is_new && (!source.is_patient || !asked_)) is_cancelled_ = false;
    const bool is_due = !is_cancelled_ && (is_new || source.snapshot != snapshot_);
    const bool may_start =
        is_new && (!source.is_patient || !asked_) ? now() - started_ > kShortestInterval : now() >= next_refresh_;
    if (job_ == nullptr && is_due && may_start) start(source, query_key, work);
    is_settled_ = job_ == nullptr && !is_due;
    return value;
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return job_ != nullptr && now() - started_ > kBlink ? std::optional(job_->progress()) : std::nullopt;
  }

  [[nodiscard]] bool is_working() const { return job_ != nullptr; }
  [[nodiscard]] bool has_asked(const QueryKey& query_key) const { return asked_ == query_key && !is_cancelled_; }
  /// That of the last question.
  [[nodiscard]] const std::shared_ptr<const Snapshot>& snapshot() const { return snapshot_; }

  void cancel() override {
    is_cancelled_ = job_ != nullptr;
    job_.reset();
  }

  /// Drops the work that is under way, and asks again at the next `follow`.
  void forget() {
    job_.reset();
    asked_.reset();
    is_settled_ = true;
  }

 private:
  static constexpr Nanos kShortestInterval = 30 * kMillisecond;
  static constexpr Nanos kLiveInterval = 400 * kMillisecond;

  void start(const QuerySource& source, const QueryKey& query_key, const Work& work) {
    asked_ = query_key;
    snapshot_ = source.snapshot;
    started_ = now();
    const auto run = [capture = source.capture, snapshot = snapshot_, work](const OnProgress& on_progress) {
      Reader reader(*capture);
      return work(reader, *snapshot, on_progress);
    };
    job_ = std::make_unique<Job<std::optional<T>>>(run, source.wake);
  }

  std::shared_ptr<const Snapshot> snapshot_;
  Nanos started_ = 0;
  Nanos next_refresh_ = 0;
  std::unique_ptr<Job<std::optional<T>>> job_;
};

/// Follows the answers of the panel that shows, and notes what the window needs to know of them.
struct QueryTracker {
  template <typename T>
  std::optional<T> ask(AsyncQuery<T>& answer, const QueryKey& query_key, const typename AsyncQuery<T>::Work& work) {
    pending.push_back(&answer);
    const bool was_settled = answer.is_settled();
    std::optional<T> value = answer.follow(source, query_key, work);
    has_changed |= value || answer.progress() || was_settled != answer.is_settled();
    return value;
  }

  const QuerySource& source;
  std::vector<Pending*>& pending;
  bool& has_changed;
};

}  // namespace kymo::viewer
