#include "tests/client/record/machines/test_network.hpp"

#include <arpa/inet.h>
#include <fcntl.h>
#include <linux/if_tun.h>
#include <net/if.h>
#include <poll.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <cstring>
#include <map>
#include <random>

namespace kymo::test {
namespace {

/// Makes a network namespace with a device of that address. Returns false if that is not allowed.
bool make_host(const std::string& address, File& space, File& device) {
  bool is_made = false;
  std::thread([&] {
    if (unshare(CLONE_NEWNET) != 0) return;
    space = File(open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC), {});
    device = File(open("/dev/net/tun", O_RDWR | O_CLOEXEC | O_NONBLOCK), {});
    const File control(socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0), {});
    ifreq request{};
    std::strcpy(request.ifr_name, "link");
    const auto set_address = [&](unsigned long what, const char* text) {
      sockaddr_in value{AF_INET};
      inet_pton(AF_INET, text, &value.sin_addr);
      std::memcpy(&request.ifr_addr, &value, sizeof value);
      return ioctl(control.descriptor(), what, &request) == 0;
    };
    request.ifr_flags = IFF_TUN | IFF_NO_PI;
    if (ioctl(device.descriptor(), TUNSETIFF, &request) != 0 || !set_address(SIOCSIFADDR, address.c_str()) ||
        !set_address(SIOCSIFNETMASK, "255.255.255.0"))
      return;
    request.ifr_flags = IFF_UP;
    is_made = ioctl(control.descriptor(), SIOCSIFFLAGS, &request) == 0;
    std::strcpy(request.ifr_name, "lo");
    is_made &= ioctl(control.descriptor(), SIOCSIFFLAGS, &request) == 0;
  }).join();
  return is_made;
}

}  // namespace

bool can_make_hosts() {
  File space;
  File device;
  return make_host(TestNetwork::address_of(0), space, device);
}

TestNetwork::TestNetwork(size_t hosts, Nanos delay, Nanos jitter) : hosts_(hosts) {
  for (size_t host = 0; host < hosts; ++host) {
    if (!make_host(address_of(host), hosts_[host].space, hosts_[host].device))
      throw std::runtime_error("cannot make a network namespace");
  }
  thread_ = std::thread([=, this] { carry(delay, jitter); });
}

TestNetwork::~TestNetwork() {
  is_over_ = true;
  thread_.join();
}

Words TestNetwork::on(size_t host, const std::string& name, const Words& command) const {
  const std::string space =
      "/proc/" + std::to_string(getpid()) + "/fd/" + std::to_string(hosts_[host].space.descriptor());
  Words whole{"nsenter", "--net=" + space};
  if (!name.empty()) {
    whole.insert(whole.end(), {"unshare", "--uts", "--pid", "--fork", "--kill-child", "--mount-proc", "sh", "-c",
                               R"(hostname "$0" && exec "$@")", name});
  }
  whole.insert(whole.end(), command.begin(), command.end());
  return whole;
}

void TestNetwork::carry(Nanos delay, Nanos jitter) {
  constexpr size_t kHeaderBytes = 20;
  constexpr size_t kEndOfDestination = 19;
  std::minstd_rand random(hosts_.size());
  std::multimap<Nanos, std::pair<size_t, std::vector<uint8_t>>> under_way;
  std::map<std::pair<size_t, size_t>, Nanos> last_arrival;  // a link keeps its packets in order
  std::vector<pollfd> entries;
  entries.reserve(hosts_.size());
  for (const Host& host : hosts_) entries.push_back({host.device.descriptor(), POLLIN, 0});
  while (!is_over_) {
    const Nanos wait = under_way.empty() ? 20 * kMillisecond : std::max<Nanos>(under_way.begin()->first - now(), 0);
    const timespec timeout = to_timespec(wait);
    ppoll(entries.data(), entries.size(), &timeout, nullptr);
    for (size_t from = 0; from < hosts_.size(); ++from) {
      std::array<uint8_t, 2048> packet{};
      for (ssize_t size = 0; (size = read(entries[from].fd, packet.data(), packet.size())) > 0;) {
        const size_t to = packet[kEndOfDestination] - size_t{1};
        if (static_cast<size_t>(size) < kHeaderBytes || packet[0] >> 4U != 4 || to >= hosts_.size()) continue;
        if ((from == 0 && hosts_[to].is_cut) || (to == 0 && hosts_[from].is_cut)) continue;
        Nanos& arrival = last_arrival[{from, to}];
        arrival = std::max(arrival, now() + delay + static_cast<Nanos>(random()) % (jitter + 1));
        under_way.emplace(arrival, std::pair(to, std::vector(packet.begin(), packet.begin() + size)));
      }
    }
    for (; !under_way.empty() && under_way.begin()->first <= now(); under_way.erase(under_way.begin())) {
      const auto& [to, packet] = under_way.begin()->second;
      if (write(entries[to].fd, packet.data(), packet.size()) < 0) continue;  // lost, as any packet may be
    }
  }
}

}  // namespace kymo::test
