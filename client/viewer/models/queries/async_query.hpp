// Runs the panels' queries in the background, and runs them again when their inputs or the snapshot change.
#pragma once

#include "client/analysis/scope_walk.hpp"
#include "client/viewer/models/queries/job.hpp"

namespace kymo::viewer {

/// All that a query's result depends on, apart from the snapshot. Fields that a query does not use keep their defaults.
struct QueryKey {
  Scope scope;
  uint64_t subject = 0;  // a function, a site or a moment
  std::array<int64_t, 3> options{};

  bool operator==(const QueryKey&) const = default;
};

/// The data that queries read, and a callback that wakes the window.
struct QuerySource {
  std::shared_ptr<Capture> capture;
  std::shared_ptr<const Snapshot> snapshot;
  std::function<void()> wake;
  /// Set when the key changes by itself, as a live view's range does. A running query then finishes before the next
  /// starts.
  bool finishes_running_query = false;
};

/// The untyped part of an AsyncQuery: its progress and cancellation, for the window to show.
class AsyncQueryBase {
 public:
  AsyncQueryBase() = default;
  virtual ~AsyncQueryBase() = default;
  AsyncQueryBase(const AsyncQueryBase&) = delete;
  AsyncQueryBase& operator=(const AsyncQueryBase&) = delete;

  /// The progress from 0 to 1. None unless the query has been running for longer than `kBlink`.
  [[nodiscard]] virtual std::optional<double> progress() const = 0;
  /// Stops the query until its key changes, or `retry` is called.
  virtual void cancel() = 0;
  void retry() { asked_.reset(); }

  [[nodiscard]] bool is_cancelled() const { return is_cancelled_; }
  [[nodiscard]] bool is_settled() const { return is_settled_; }

 protected:
  std::optional<QueryKey> asked_;
  bool is_cancelled_ = false;
  bool is_settled_ = true;
};

/// Computes a value in the background, again whenever the key changes, and periodically for newer snapshots.
template <typename T>
class AsyncQuery final : public AsyncQueryBase {
 public:
  /// Returns none if it is cancelled.
  using Work = std::function<std::optional<T>(Reader&, const Snapshot&, const OnProgress&)>;

  /// Starts `work` if it is due, and returns each new result once. While the key changes quickly, as in a drag, the
  /// result may belong to an earlier key.
  std::optional<T> follow(const QuerySource& source, const QueryKey& query_key, const Work& work) {
    std::optional<T> value;
    if (job_ != nullptr && job_->result() != nullptr) {
      value = std::move(*job_->result());
      job_.reset();
      next_refresh_ = now() + std::max(kLiveInterval, 3 * (now() - started_));
    }
    const bool is_new = asked_ != query_key;
    if (is_new && !source.finishes_running_query && now() - started_ > kBlink) job_.reset();
    if (is_new && (!source.finishes_running_query || !asked_)) is_cancelled_ = false;
    const bool is_due = !is_cancelled_ && (is_new || source.snapshot != snapshot_);
    const bool may_start = is_new && (!source.finishes_running_query || !asked_) ? now() - started_ > kShortestInterval
                                                                                 : now() >= next_refresh_;
    if (job_ == nullptr && is_due && may_start) start(source, query_key, work);
    is_settled_ = job_ == nullptr && !is_due;
    return value;
  }

  [[nodiscard]] std::optional<double> progress() const override {
    return job_ != nullptr && now() - started_ > kBlink ? std::optional(job_->progress()) : std::nullopt;
  }

  [[nodiscard]] bool is_working() const { return job_ != nullptr; }
  [[nodiscard]] bool has_asked(const QueryKey& query_key) const { return asked_ == query_key && !is_cancelled_; }
  /// The snapshot that the last query was started on.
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

/// Runs the visible panel's queries, lists them in `queries`, and sets `has_changed` when the window needs a redraw.
struct QueryTracker {
  template <typename T>
  std::optional<T> ask(AsyncQuery<T>& query, const QueryKey& query_key, const typename AsyncQuery<T>::Work& work) {
    queries.push_back(&query);
    const bool was_settled = query.is_settled();
    std::optional<T> value = query.follow(source, query_key, work);
    has_changed |= value || query.progress() || was_settled != query.is_settled();
    return value;
  }

  const QuerySource& source;
  std::vector<AsyncQueryBase*>& queries;
  bool& has_changed;
};

}  // namespace kymo::viewer
