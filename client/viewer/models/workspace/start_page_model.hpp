// The lists on the start page.
#pragma once

#include "client/record/network/discovery.hpp"
#include "client/record/recovery/spool.hpp"
#include "client/record/ssh/relay_protocol.hpp"
#include "client/viewer/models/queries/job.hpp"
#include "client/viewer/models/workspace/recents.hpp"
#include "common/base/time.hpp"

namespace kymo::viewer {

/// What the user has running on another machine, which is asked through ssh in the background.
class HostListing {
 public:
  /// Its texts are safe to print.
  struct Row {
    int pid = 0;
    std::string name;
    std::string arguments;
    bool has_kymo = false;
  };

  /// `wake` is called on another thread when the answer has come.
  explicit HostListing(std::function<void()> wake) : wake_(std::move(wake)) {}

  /// Replaces an earlier question, and its answer.
  void ask(const std::string& host);
  void cancel();
  /// Narrows `rows` to those that have this text in their command line or their pid.
  void set_filter(const std::string& text);
  /// Returns true when the answer has come.
  bool update();

  [[nodiscard]] const std::string& host() const { return host_; }
  [[nodiscard]] bool is_asking() const { return job_ != nullptr; }
  /// The question that is under way, its error, or why there are no rows. Safe to print, and empty if there is none.
  [[nodiscard]] const std::string& status() const { return status_; }
  [[nodiscard]] bool has_failed() const { return has_failed_; }
  /// The programs with Kymo in them first, and then the newest.
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] size_t count_unfiltered() const { return all_.size(); }

 private:
  std::function<void()> wake_;
  std::string host_;
  std::string filter_;
  std::string status_;
  bool has_failed_ = false;
  std::vector<Row> all_;
  std::vector<Row> rows_;
  std::unique_ptr<Job<Result<HostPrograms>>> job_;
};

/// What the start page offers to open.
class StartPageModel {
 public:
  explicit StartPageModel(std::function<void()> wake) : remote(std::move(wake)) {}

  /// Refreshes this machine's lists, at most every 400 ms. Returns true when a list has changed.
  bool update();

  std::vector<RunningProgram> programs;
  std::vector<RecentCapture> recents;
  std::vector<AbandonedSpool> abandoned;
  HostListing remote;

 private:
  Nanos next_poll_ = 0;
};

}  // namespace kymo::viewer
