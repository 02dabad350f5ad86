// Runs a document's inspectors, and writes its plots' tracks, in the background.
#pragma once

#include "client/analysis/inspectors/inspection.hpp"
#include "client/viewer/models/queries/job.hpp"

namespace kymo::viewer {

/// Keeps a capture's inspectors running in the background, as their text changes and as more events come.
class InspectorRunner {
 public:
  InspectorRunner(std::shared_ptr<Capture> capture, std::function<void()> wake)
      : capture_(std::move(capture)), wake_(std::move(wake)) {}

  /// Returns true when something that shows has changed.
  bool update(const std::string& text, const ResultTracks& results = {});

  [[nodiscard]] bool is_settled() const { return job_ == nullptr && !is_behind_; }
  /// The progress of the first pass over the capture, once that has taken long enough to be shown.
  [[nodiscard]] std::optional<double> progress() const;
  /// Why the inspectors do not run, or which of their triggers never fire. Safe to print.
  [[nodiscard]] const std::vector<std::string>& cautions() const { return cautions_; }

 private:
  void restart(const std::string& text);

  std::shared_ptr<Capture> capture_;
  std::function<void()> wake_;
  std::string text_;
  ResultTracks results_;
  std::vector<std::string> cautions_;
  std::shared_ptr<const Snapshot> inspected_;
  bool is_behind_ = false;
  bool is_first_ = false;
  Nanos started_ = 0;
  std::unique_ptr<Inspection> inspection_;
  std::unique_ptr<Job<Status>> job_;  // it uses the inspection
};

}  // namespace kymo::viewer
