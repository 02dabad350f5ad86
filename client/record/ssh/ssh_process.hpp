// Runs `kymo relay` on another machine through the user's own ssh, and says in plain words why that has failed.
//
// KYMO_SSH may name another command than `ssh`, with options. KYMO_REMOTE_COMMAND is what the far side's shell is to
// run in place of `kymo`. Nothing else is ever given to that shell.
#pragma once

#include <memory>

#include "client/record/ssh/relay_link.hpp"

namespace kymo::record {

/// Only one thread at a time may use it.
class SshProcess {
 public:
  /// Fails only for what is wrong on this machine. ssh may ask for a password on the terminal, but is deaf to the
  /// signals that ask a recording to stop.
  static Result<std::unique_ptr<SshProcess>> start(const std::string& host);

  /// Closes the conversation, gives ssh a moment to pass that on, and ends it.
  ~SshProcess();
  SshProcess(const SshProcess&) = delete;
  SshProcess& operator=(const SshProcess&) = delete;

  [[nodiscard]] RelayLink& link() { return link_; }
  /// The host as the user gave it, safe to print.
  [[nodiscard]] const std::string& title() const { return title_; }
  /// How long a silence may last, by KYMO_SSH_TIMEOUT.
  [[nodiscard]] Nanos patience() const { return patience_; }

  void watch(PollSet& set, bool wants_input = true) const;
  /// Passes on what ssh itself prints, such as a banner, unless that is the reason of a failure.
  void pump();
  /// Whether a relay has answered that this side can talk to.
  [[nodiscard]] bool is_logged_in() const;
  /// Why the conversation cannot go on, or none. Call it once the link's chunks have been taken.
  std::optional<Error> failure();

 private:
  SshProcess(std::string title, Nanos patience, int pid, RelayLink link, File errors)
      : title_(std::move(title)), patience_(patience), pid_(pid), link_(std::move(link)), errors_(std::move(errors)) {}

  void read_errors();
  /// Returns whether ssh has ended within that time.
  bool wait_for_end(Nanos longest);
  std::string explain_closing();

  std::string title_;
  Nanos patience_;
  int pid_;
  std::optional<int> status_;  // as a shell reports it
  RelayLink link_;
  File errors_;
  std::string printed_;  // the end of what ssh has printed
  size_t unshown_ = 0;   // bytes at the end of that
  size_t shown_ = 0;     // in all
  Nanos printed_at_ = 0;
};

}  // namespace kymo::record
