#include "client/viewer/models/dialogs/connections_form.hpp"

#include <charconv>

#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

bool has_open_connection_to(const Document& document, const std::string& address) {
  return std::ranges::any_of(document.connections(),
                             [&](const ConnectionRow& row) { return row.can_drop && row.address == address; });
}

/// Whether a live stream comes from the program, by whatever way. It may have been launched, or have called.
bool has_live_stream_of(const Snapshot& snapshot, const RunningProgram& program) {
  return std::ranges::any_of(snapshot.streams, [&](const Stream& stream) {
    return stream.ending == Ending::none && stream.source.machine == 0 && stream.process != kNoProcess &&
           stream.pid == static_cast<uint32_t>(program.pid);
  });
}

bool is_recording_address(const Document& document, const std::string& address) {
  const std::shared_ptr<const Snapshot> snapshot = document.capture->snapshot();
  return has_open_connection_to(document, address) ||
         std::ranges::any_of(find_programs(), [&](const RunningProgram& each) {
           return each.address() == address && has_live_stream_of(*snapshot, each);
         });
}

}  // namespace

bool ConnectionsForm::update(const Document& document) {
  constexpr Nanos kPollInterval = 400 * kMillisecond;
  if (now() < next_poll_) return false;
  next_poll_ = now() + kPollInterval;
  std::vector<RunningProgram> found = document.is_recording() ? find_programs() : std::vector<RunningProgram>();
  const std::shared_ptr<const Snapshot> snapshot = document.capture->snapshot();
  std::erase_if(found, [&](const RunningProgram& program) {
    return has_open_connection_to(document, program.address()) || has_live_stream_of(*snapshot, program);
  });
  return std::exchange(programs_, found) != found;
}

void ConnectionsForm::add(Document& document) {
  std::erase(address, ' ');
  if (address.empty() && !ssh_host.empty()) return add_through_ssh(document);
  wants_focus = true;
  if (address.empty()) {
    validation_error = "Give the address at which a program listens, as HOST:PORT.";
  } else if (is_recording_address(document, address)) {
    validation_error = printable(address) + " is being recorded already.";
  } else {
    validation_error = printable(document.add_connection({.addresses = {address}, .token = token}).error().message);
  }
}

void ConnectionsForm::add_through_ssh(Document& document) {
  int pid = 0;
  const char* end = ssh_pid.data() + ssh_pid.size();
  if (std::from_chars(ssh_pid.data(), end, pid).ptr != end || pid <= 0 || ssh_host.empty()) {
    validation_error = "Give a host, and the id of a process there. kymo list --ssh HOST shows them.";
  } else {
    validation_error = printable(document.add_connection({.pids = {pid}, .ssh_host = ssh_host}).error().message);
  }
}

void ConnectionsForm::add(Document& document, const RunningProgram& program) {
  const Status status = document.add_connection({.addresses = {program.address()}, .token = program.token});
  validation_error = printable(status.error().message);
  next_poll_ = 0;
}

}  // namespace kymo::viewer
