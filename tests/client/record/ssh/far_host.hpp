// Another machine for the tests of `--ssh`: a real sshd in network, mount, PID and host name namespaces of its own.
#pragma once

#include <optional>

#include "tests/support/child.hpp"

namespace kymo::test {

/// ssh knows it as "box", and it calls itself "far". The host "nowhere" has no server, and "stranger" has no account.
class FarHost {
 public:
  FarHost();

  /// A folder whose contents only the far side sees. It has copies of kymo-busy and kymo-subject.
  [[nodiscard]] std::string hidden(const std::string& name) const { return folder_ / ("hidden/" + name); }
  /// The user's home there, which this side sees too.
  [[nodiscard]] std::string home(const std::string& name) const { return folder_ / ("home/" + name); }
  /// The value of KYMO_SSH that reaches it. The key "locked" has the passphrase "open sesame".
  [[nodiscard]] std::string ssh(const std::string& key = "user") const;
  [[nodiscard]] Words variables(Words more = {}) const;
  /// A command that runs a shell's script there, through ssh.
  [[nodiscard]] Words shell(const std::string& script) const;
  /// The command lines of its processes, one on each line.
  [[nodiscard]] std::string processes() const;
  /// Makes the network drop every packet, or work again.
  void set_partition(bool is_cut);

 private:
  [[nodiscard]] Words in_network(const Words& command) const;
  [[nodiscard]] Words ssh_words(const std::string& key) const;

  Folder folder_;
  std::optional<Child> server_;
};

}  // namespace kymo::test
