// A just-in-time compiler that puts two functions at one address in turn, and writes their names only as it exits.
// `jit map` writes a perf map with some damaged lines. `jit dump` writes a jitdump file, and also moves a function.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdint>
#include <cstring>
#include <ctime>
#include <initializer_list>
#include <string>

namespace {

// push rbp; mov rbp, rsp; then `dec rdi` and `jnz`; pop rbp; ret
constexpr uint8_t kCountDown[] = {0x55, 0x48, 0x89, 0xe5, 0x48, 0xff, 0xcf, 0x75, 0xfb, 0x5d, 0xc3};

uint64_t nanoseconds() {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return static_cast<uint64_t>(time.tv_sec) * 1'000'000'000 + static_cast<uint64_t>(time.tv_nsec);
}

[[gnu::noinline]] void run_for(uint8_t* code, uint64_t milliseconds) {
  std::memcpy(code, kCountDown, sizeof kCountDown);
  for (const std::clock_t start = std::clock(); static_cast<uint64_t>(std::clock() - start) < milliseconds * 1000;)
    reinterpret_cast<void (*)(uint64_t)>(code)(1'000'000);
}

std::string bytes_of(std::initializer_list<uint64_t> words) {
  return {reinterpret_cast<const char*>(words.begin()), 8 * words.size()};
}

std::string record(uint64_t kind, const std::string& body) {
  return bytes_of({kind | (16 + body.size()) << 32U, nanoseconds()}) + body;
}

}  // namespace

int main(int count, char** arguments) {
  const bool writes_dump = count > 1 && std::strcmp(arguments[1], "dump") == 0;
  const std::string pid = std::to_string(getpid());
  const int file = open((writes_dump ? "jit-" + pid + ".dump" : "/tmp/perf-" + pid + ".map").c_str(),
                        O_RDWR | O_CREAT | O_TRUNC, 0600);
  if (writes_dump && mmap(nullptr, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, file, 0) == MAP_FAILED) return 1;
  auto* first = static_cast<uint8_t*>(
      mmap(nullptr, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  uint8_t* second = first + 64;
  const auto address = reinterpret_cast<uint64_t>(first);
  std::string text;
  if (writes_dump) {
    text = bytes_of({0x1'4a695444, 40, 0, nanoseconds(), 0});
    text += record(0, bytes_of({0, address, address, 16, 1}) + std::string("heavy", 6));
    run_for(first, 400);
    text += record(1, bytes_of({0, address + 64, address, address + 64, 16, 1}));
    text += record(0, bytes_of({0, address, address, 16, 2}) + std::string("light", 6));
    run_for(second, 400);
    run_for(first, 200);
    text += bytes_of({0, 0});
  } else {
    run_for(first, 800);
    run_for(second, 200);
    char lines[200];
    std::snprintf(lines, sizeof lines, "%lx 10 heavy\nnot a line\n%lx 10 light\n1 7fffffffffffffff all\n%lx 1", address,
                  address + 64, address);
    text = lines;
  }
  return write(file, text.data(), text.size()) < 0 ? 1 : 0;
}
