// The part of the Connections dialog that adds a program to the recording.
#pragma once

#include "client/record/network/discovery.hpp"
#include "client/viewer/models/document/document.hpp"

namespace kymo::viewer {

class ConnectionsForm {
 public:
  /// Lists this user's programs that the document is not recording, at most every 400 ms. Returns true on a change.
  bool update(const Document& document);
  /// Joins the address in the fields. They keep their texts, for another try or a similar host.
  void add(Document& document);
  void add(Document& document, const RunningProgram& program);
  /// Joins `ssh_pid` on `ssh_host`.
  void add_through_ssh(Document& document);

  [[nodiscard]] const std::vector<RunningProgram>& programs() const { return programs_; }

  std::string address;
  std::string token;
  std::string ssh_host;
  std::string ssh_pid;
  std::string validation_error;
  bool wants_focus = true;

 private:
  std::vector<RunningProgram> programs_;
  Nanos next_poll_ = 0;
};

}  // namespace kymo::viewer
