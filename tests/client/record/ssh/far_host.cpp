#include "tests/client/record/ssh/far_host.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>

namespace kymo::test {
namespace {

constexpr const char* kSetUpHost = R"script(
set -e
cd "$1"
PATH=$PATH:/usr/sbin:/sbin
ip link set lo up
hostname far
# Its pids mean nothing outside, so it must not see the discovery entries of other tests.
mkdir -p -m 700 /tmp/kymo-$(id -u)
mount -t tmpfs -o mode=700 none /tmp/kymo-$(id -u)
mount -t tmpfs -o mode=755 none /run
mkdir /run/sshd
mount -t tmpfs none hidden
cp "$2/kymo-busy" "$2/kymo-subject" hidden
printf 'tester:*:%s:%s::%s/home:/bin/sh\nsshd:*:65533:65533::/run/sshd:/bin/false\n' $(id -u) $(id -g) "$1" >passwd
mount --bind passwd /etc/passwd
cat user.pub locked.pub >authorized
cat >sshd_config <<END
ListenAddress 127.0.0.1:2222
HostKey $1/host
AuthorizedKeysFile $1/authorized
PidFile none
StrictModes no
UsePAM no
PasswordAuthentication no
KbdInteractiveAuthentication no
KexAlgorithms curve25519-sha256
SetEnv PATH=$2:/usr/bin:/bin
END
cat >ssh_config <<END
Host nowhere
  Port 2223
Host stranger
  User stranger
Host *
  HostName 127.0.0.1
  Port 2222
  User tester
  IdentitiesOnly yes
  IdentityAgent none
  UserKnownHostsFile $1/known_hosts
END
echo "[127.0.0.1]:2222 $(cat host.pub)" >known_hosts
$(command -v sshd) -D -E "$1/log" -f sshd_config &
until grep -qs listening log; do kill -0 $!; sleep 0.02; done
echo ready
while read -r state; do ip link set lo "$state"; echo done; done
)script";

}  // namespace

FarHost::FarHost() {
  for (const char* name : {"hidden", "home"}) std::filesystem::create_directory(folder_ / name);
  for (const std::string key : {"host", "user", "locked"})
    must_succeed(run({"ssh-keygen", "-q", "-t", "ed25519", "-a", "1", "-N", key == "locked" ? "open sesame" : "", "-f",
                      folder_ / key}));
  Words command{"unshare", "--net", "--mount", "--uts", "--pid", "--kill-child", "--mount-proc"};
  if (getuid() != 0) command.insert(command.end(), {"--map-current-user", "--keep-caps"});
  command.insert(command.end(), {"sh", "-c", kSetUpHost, "sh", folder_.path(), built(".")});
  server_.emplace(command).read_line();
}

Words FarHost::in_network(const Words& command) const {
  Words words{"nsenter", "--target", std::to_string(server_->pid()), "--net"};
  if (getuid() != 0) words.insert(words.end(), {"--user", "--preserve-credentials"});
  words.insert(words.end(), command.begin(), command.end());
  return words;
}

Words FarHost::ssh_words(const std::string& key) const {
  return in_network({"ssh", "-F", folder_ / "ssh_config", "-i", folder_ / key});
}

std::string FarHost::ssh(const std::string& key) const {
  std::string text;
  for (const std::string& word : ssh_words(key)) text.append("'").append(word).append("' ");
  return text;
}

Words FarHost::variables(Words more) const {
  more.push_back("KYMO_SSH=" + ssh());
  return more;
}

Words FarHost::shell(const std::string& script) const {
  Words words = ssh_words("user");
  words.insert(words.end(), {"box", script});
  return words;
}

std::string FarHost::processes() const {
  std::string all;
  for (const auto& entry :
       std::filesystem::directory_iterator("/proc/" + std::to_string(server_->pid()) + "/root/proc")) {
    std::string line = std::isdigit(entry.path().filename().c_str()[0]) != 0 ? read_file(entry.path() / "cmdline") : "";
    std::ranges::replace(line, '\0', ' ');
    if (!line.empty() && !line.starts_with("sh -c \nset -e")) all.append(line).append("\n");
  }
  return all;
}

void FarHost::set_partition(bool is_cut) {
  server_->send_line(is_cut ? "down" : "up");
  server_->read_line();
}

}  // namespace kymo::test
