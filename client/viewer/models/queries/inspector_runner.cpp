#include "client/viewer/models/queries/inspector_runner.hpp"

#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

constexpr Nanos kInterval = 150 * kMillisecond;

}  // namespace

void InspectorRunner::restart(const std::string& text) {
  job_.reset();
  text_ = text;
  inspected_ = nullptr;
  started_ = 0;
  is_first_ = true;
  cautions_.clear();
  Result<InspectorText> all = parse_inspector_text(text);
  if (!all.ok()) cautions_ = {"the inspectors are left out: " + printable(all.error().message)};
  InspectorText wanted = all.ok() ? std::move(*all) : InspectorText();
  inspection_ = !wanted.empty() || !results_.empty()
                    ? std::make_unique<Inspection>(*capture_, std::move(wanted.inspectors), wanted.plots, results_)
                    : nullptr;
  if (inspection_ == nullptr) capture_->publish_inspectors({});
}

bool InspectorRunner::update(const std::string& text, const ResultTracks& results) {
  const bool is_new = text != text_ || results != results_;
  bool has_changed = is_new || progress();
  results_ = results;
  if (is_new) restart(text);
  if (const Status* status = job_ != nullptr ? job_->result() : nullptr) {
    cautions_ = status->ok() ? inspection_->cautions() : std::vector{printable(status->error().message)};
    if (!status->ok()) inspection_.reset();
    job_.reset();
    is_first_ = false;
    has_changed = true;
  }
  is_behind_ = inspection_ != nullptr && inspected_ != capture_->own_snapshot();
  if (is_behind_ && job_ == nullptr && now() >= started_ + kInterval) {
    inspected_ = capture_->own_snapshot();
    started_ = now();
    job_ = std::make_unique<Job<Status>>(
        [inspection = inspection_.get()](const OnProgress& on_progress) { return inspection->advance(on_progress); },
        wake_);
  }
  return has_changed;
}

std::optional<double> InspectorRunner::progress() const {
  return job_ != nullptr && is_first_ && now() > started_ + kInterval ? std::optional(job_->progress()) : std::nullopt;
}

}  // namespace kymo::viewer
