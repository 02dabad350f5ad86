#include "client/record/ssh/relay_protocol.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

namespace kymo::record {
namespace {

constexpr size_t kMostListed = 10'000;

struct RelayFieldWriter {
  Buffer& out;

  void field(const std::integral auto& number) { out.put_uint(static_cast<uint64_t>(number)); }
  void field(const std::string& text) { out.put_text(text); }
  void field(const ObserveOptions& options) { options.write(out); }
  template <typename T>
  void field(const std::vector<T>& list) {
    out.put_uint(list.size());
    for (const T& each : list) field(each);
  }
  void operator()(const auto&... fields) { (field(fields), ...); }
};

struct RelayFieldReader {
  ByteReader& in;

  template <std::integral T>
  void field(T& number) {
    number = static_cast<T>(in.get_uint());
  }
  void field(std::string& text) { text = in.get_text(); }
  void field(ObserveOptions& options) { options = ObserveOptions::read(in); }
  template <typename T>
  void field(std::vector<T>& list) {
    list.resize(in.get_count());
    for (T& each : list) field(each);
  }
  void operator()(auto&... fields) { (field(fields), ...); }
};

void visit_request(auto& request, auto visit) {
  auto& target = request.target;
  visit(target.command, target.pids, target.addresses, target.token, target.lossless, target.observe_options,
        target.samples_by_default, target.has_system, target.shows_interpreter, target.embeds_source, target.folder,
        target.variables, target.may_preload, target.traces_locks, target.traces_memory, target.traces_gpu,
        target.lock_threshold, target.memory_sample);
  auto& outputs = request.outputs;
  visit(request.is_live, request.patience, outputs.is_terminal[0], outputs.is_terminal[1], outputs.are_one_file,
        outputs.rows, outputs.columns, outputs.terminal_type);
}

size_t get_count_up_to(ByteReader& in, size_t most) {
  const size_t count = in.get_count();
  return count <= most ? count : in.fail();
}

}  // namespace

OutputKinds OutputKinds::of_this_process() {
  OutputKinds kinds{{isatty(STDOUT_FILENO) == 1, isatty(STDERR_FILENO) == 1}};
  struct stat output {};
  struct stat errors {};
  kinds.are_one_file = fstat(STDOUT_FILENO, &output) == 0 && fstat(STDERR_FILENO, &errors) == 0 &&
                       output.st_dev == errors.st_dev && output.st_ino == errors.st_ino;
  if (winsize size{}; ioctl(kinds.is_terminal[0] ? STDOUT_FILENO : STDERR_FILENO, TIOCGWINSZ, &size) == 0) {
    kinds.rows = size.ws_row;
    kinds.columns = size.ws_col;
    if (const char* type = std::getenv("TERM")) kinds.terminal_type = type;
  }
  return kinds;
}

void RecordRequest::write(Buffer& out) const {
  visit_request(*this, RelayFieldWriter{out});
}

RecordRequest RecordRequest::read(ByteReader& in) {
  RecordRequest request;
  visit_request(request, RelayFieldReader{in});
  return request;
}

HostPrograms HostPrograms::of_this_machine(bool has_tokens) {
  HostPrograms all{find_programs(), {}};
  all.programs.resize(std::min(all.programs.size(), kMostListed));
  for (RunningProgram& program : all.programs) program.token.resize(has_tokens ? program.token.size() : 0);
  for (const std::string& line : list_own_processes()) {
    const int pid = std::atoi(line.c_str());
    const bool has_kymo = std::ranges::count(all.programs, pid, &RunningProgram::pid) != 0;
    const std::string command = line.substr(line.find(' ') + 2);
    const bool is_of_login =
        pid == getppid() || (command.starts_with("sshd") && command.find("@notty") != std::string::npos);
    if (has_kymo || is_of_login || all.others.size() == kMostListed) continue;
    all.others.push_back({pid, command.substr(0, command.find_last_not_of(' ') + 1)});
  }
  return all;
}

void HostPrograms::write(Buffer& out) const {
  RelayFieldWriter put{out};
  put(programs.size());
  for (const RunningProgram& each : programs) put(each.pid, each.name, each.host, each.port, each.token);
  put(others.size());
  for (const Process& each : others) put(each.pid, each.command);
}

HostPrograms HostPrograms::read(ByteReader& in) {
  constexpr size_t kLongestText = 1000;
  const auto pid = [&] { return static_cast<int>(in.get_uint32(INT32_MAX)); };
  const auto text = [&] { return std::string(in.get_text().substr(0, kLongestText)); };
  HostPrograms all;
  all.programs.resize(get_count_up_to(in, kMostListed));
  for (RunningProgram& each : all.programs)
    each = {pid(), text(), text(), static_cast<uint16_t>(in.get_uint32(UINT16_MAX)), text()};
  all.others.resize(get_count_up_to(in, kMostListed));
  for (Process& each : all.others) each = {pid(), text()};
  return all;
}

void put_texts(Buffer& out, const std::vector<std::string>& texts) {
  RelayFieldWriter{out}(texts);
}

std::vector<std::string> get_texts(ByteReader& in, size_t most) {
  std::vector<std::string> texts(get_count_up_to(in, most));
  for (std::string& text : texts) text = in.get_text().substr(0, kMaxTextBytes);
  return texts;
}

}  // namespace kymo::record
