#include "client/viewer/models/workspace/start_page_model.hpp"

#include "client/capture/model/text.hpp"
#include "client/record/ssh/host_listing.hpp"

namespace kymo::viewer {

void HostListing::ask(const std::string& host) {
  cancel();
  host_ = host;
  status_ = "Asking " + printable(host) + "… If ssh needs a password, it asks on the viewer's terminal.";
  job_ = std::make_unique<Job<Result<HostPrograms>>>(
      [host](const OnProgress& on_progress) { return list_programs_on(host, false, [&] { return on_progress(0); }); },
      wake_);
}

void HostListing::cancel() {
  job_.reset();
  status_.clear();
  has_failed_ = false;
  all_.clear();
  rows_.clear();
}

void HostListing::set_filter(const std::string& text) {
  filter_ = text;
  if (all_.empty()) return;
  rows_.clear();
  std::ranges::copy_if(all_, std::back_inserter(rows_), [&](const Row& row) {
    return (std::to_string(row.pid) + " " + row.name + " " + row.arguments).find(filter_) != std::string::npos;
  });
  status_ = rows_.empty() ? "None of your processes there has that in its command line." : "";
}

bool HostListing::update() {
  if (job_ == nullptr || job_->result() == nullptr) return false;
  const Result<HostPrograms> answer = std::move(*job_->result());
  cancel();
  has_failed_ = !answer.ok();
  status_ = has_failed_ ? printable(answer.error().message) : "You have no process on " + printable(host_) + ".";
  if (has_failed_) return true;
  all_.reserve(answer->programs.size() + answer->others.size());
  for (const RunningProgram& program : answer->programs)
    all_.push_back({program.pid, printable(program.name), {}, true});
  for (const HostPrograms::Process& process : answer->others) {
    const std::string_view command = process.command;
    const std::string_view path = command.substr(0, command.find(' '));
    all_.push_back({process.pid, printable(path.substr(path.rfind('/') + 1)),
                    printable(command.substr(std::min(path.size() + 1, command.size())))});
  }
  set_filter(filter_);
  return true;
}

bool StartPageModel::update() {
  constexpr Nanos kPollInterval = 400 * kMillisecond;
  const bool has_answer = remote.update();
  if (now() < next_poll_) return has_answer;
  next_poll_ = now() + kPollInterval;
  const std::vector<RunningProgram> old_programs = std::exchange(programs, find_programs());
  const std::vector<RecentCapture> old_recents = std::exchange(recents, recent_captures());
  const std::vector<AbandonedSpool> old_abandoned = std::exchange(abandoned, abandoned_spools());
  return has_answer || old_programs != programs || old_recents != recents || old_abandoned != abandoned;
}

}  // namespace kymo::viewer
