// A program on a pretended machine, whose clock is off: kymo-host OFFSET_MS DRIFT_PPM [ZONES [NEXT_ADDRESS]]
//
// Every 10 ms it records a `tick` with the true time as an attribute, and ZONES zones of `work`. With an address, it
// sends a datagram there each time, and takes those that come. Each is a flow, within a zone `send` and a zone
// `receive`. It prints "ready", and then reads commands: `step MS` moves its clock, `level` prints that parameter, and
// an empty line or the input's end stops the ticks. It then prints how many events it has recorded, and exits at the
// next line.
#include <arpa/inet.h>
#include <dlfcn.h>
#include <kymo/kymo.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <random>

namespace {

constexpr int64_t kSecond = 1'000'000'000;
constexpr int64_t kMillisecond = 1'000'000;
constexpr uint16_t kPort = 7100;

std::atomic<int64_t> offset = 0;
std::atomic<int64_t> origin = 0;
std::atomic<double> drift = 0;
long long events = 0;

int read_true_clock(clockid_t clock, timespec* time) {
  static const auto kNext = reinterpret_cast<int (*)(clockid_t, timespec*)>(dlsym(RTLD_NEXT, "clock_gettime"));
  return kNext(clock, time);
}

int64_t true_time() {
  timespec time{};
  read_true_clock(CLOCK_MONOTONIC_RAW, &time);
  return time.tv_sec * kSecond + time.tv_nsec;
}

void tick(int zones) {
  static std::minstd_rand random(getpid());
  // The zone begins between the two readings.
  const int64_t before = true_time();
  KYMO_ZONE("tick");
  const int64_t after = true_time();
  KYMO_ARG("before", before);
  KYMO_ARG("after", after);
  for (int count = 0; count < zones; ++count) {
    KYMO_ZONE("work");
    KYMO_ARG("noise", static_cast<int64_t>(random()));
  }
  events += 4 + 3 * zones;
}

void send_message(int socket, const sockaddr_in& next) {
  static uint64_t id = static_cast<uint64_t>(true_time()) << 16U;
  KYMO_ZONE("send");
  ++id;
  KYMO_FLOW_BEGIN("message", id);
  sendto(socket, &id, sizeof id, 0, reinterpret_cast<const sockaddr*>(&next), sizeof next);
  events += 3;
}

void receive_message(int socket) {
  uint64_t id = 0;
  if (recv(socket, &id, sizeof id, MSG_DONTWAIT) != sizeof id) return;
  KYMO_ZONE("receive");
  KYMO_FLOW_END("message", id);
  events += 3;
}

}  // namespace

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
extern "C" int clock_gettime(clockid_t clock, timespec* time) {
  if (clock != CLOCK_MONOTONIC_RAW) return read_true_clock(clock, time);
  const int64_t truth = true_time();
  const int64_t own = truth + offset + static_cast<int64_t>(static_cast<double>(truth - origin) * drift);
  *time = {own / kSecond, own % kSecond};
  return 0;
}

int main(int count, char** arguments) {
  if (count < 3) return 2;
  origin = true_time();
  offset = std::atoll(arguments[1]) * kMillisecond;
  drift = std::atof(arguments[2]) / 1e6;
  setenv("KYMO_CLOCK", "system", 1);
  setenv("KYMO_SCHEDULING", "off", 1);
  setvbuf(stdin, nullptr, _IONBF, 0);
  const int zones = count > 3 ? std::atoi(arguments[3]) : 0;
  sockaddr_in next{AF_INET, htons(kPort)};
  const int datagrams = count > 4 ? socket(AF_INET, SOCK_DGRAM, 0) : -1;
  if (count > 4 && (bind(datagrams, reinterpret_cast<sockaddr*>(&next), sizeof next) != 0 ||
                    inet_pton(AF_INET, arguments[4], &next.sin_addr) != 1))
    return 1;
  kymo_start();
  std::puts("ready");
  std::fflush(stdout);

  char line[100];
  for (int64_t due = 0;;) {
    if (true_time() >= due) {
      due = true_time() + 10 * kMillisecond;
      tick(zones);
      if (datagrams >= 0) send_message(datagrams, next);
    }
    pollfd entries[] = {{STDIN_FILENO, POLLIN, 0}, {datagrams, POLLIN, 0}};
    poll(entries, 2, static_cast<int>(std::max<int64_t>(due - true_time(), 0) / kMillisecond + 1));
    if (entries[1].revents != 0) receive_message(datagrams);
    if (entries[0].revents == 0) continue;
    if (std::fgets(line, sizeof line, stdin) == nullptr || line[0] == '\n') break;
    if (line[0] == 's') offset += std::atoll(line + 4) * kMillisecond;
    if (line[0] == 'l')
      std::printf("%lld\n", static_cast<long long>(kymo_parameter("level", KYMO_PARAMETER_NUMBER, 0)));
    std::fflush(stdout);
  }
  std::printf("%lld\n", events);
  std::fflush(stdout);
  std::getchar();
}
