#include "client/capture/model/process_labels.hpp"

#include "client/capture/model/text.hpp"

namespace kymo::capture {
namespace {

/// The parts of `text` between any of the separators.
std::vector<std::string_view> parts_between(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  while (!text.empty()) {
    parts.push_back(text.substr(0, text.find_first_of(separators)));
    text.remove_prefix(std::min(parts.back().size() + 1, text.size()));
  }
  return parts;
}

std::string shortened_detail(std::string_view text) {
  constexpr size_t kLongestDetail = 48;
  std::string_view rest = text;
  for (size_t count = 0; count < kLongestDetail && !rest.empty(); ++count) take_character(rest);
  return std::string(text.substr(0, text.size() - rest.size())) + (rest.empty() ? "" : "…");
}

/// A title without its leading words that name the program, or end in a colon and so name its instance.
std::string_view role_in_title(std::string_view title, std::string_view program) {
  for (;;) {
    const size_t space = title.find(' ');
    if (space == std::string_view::npos || space == 0 || (title[space - 1] != ':' && title.substr(0, space) != program))
      return title;
    title.remove_prefix(space + 1);
  }
}

/// A server's title may end in what its process was last doing. That is left out where it follows a client's address,
/// as in "alice shop 10.0.0.7(51234) idle".
std::string_view without_activity(std::string_view role) {
  const size_t end = role.find(") ");
  const bool has_address =
      end != std::string_view::npos && end != 0 && std::isdigit(static_cast<unsigned char>(role[end - 1])) != 0;
  return has_address ? role.substr(0, end + 1) : role;
}

/// A word of a command line that might tell the command from others.
struct DetailCandidate {
  std::string_view text;
  bool is_temporary = false;  // a compiler's temporary files differ, but say nothing
  bool is_option = false;
  bool is_output = false;
};

/// Each word after the program, and each such word's last path component. A shell's script counts word by word.
std::vector<DetailCandidate> detail_candidates(std::string_view command) {
  std::vector<DetailCandidate> candidates;
  std::string_view previous;
  command.remove_prefix(std::min(command.find('\0'), command.size()));
  for (const std::string_view word : parts_between(command, std::string_view("\0 \n\t", 4))) {
    if (word.empty()) continue;
    const std::string_view file = word.substr(word.rfind('/') + 1);
    const bool is_output = previous == "-o" || previous == "-MF" || previous == "-MT" || previous == "-MQ";
    const bool is_temporary = word.find("tmp/cc") != std::string_view::npos;
    candidates.push_back({word, is_temporary, word.starts_with('-'), is_output});
    if (!file.empty() && file != word) candidates.push_back({file, is_temporary, word.starts_with('-'), is_output});
    previous = word;
  }
  return candidates;
}

/// For each of these distinct commands, finds the word that the fewest of the others have.
void choose_details(std::unordered_map<std::string_view, std::string_view>& details) {
  struct Uses {
    size_t commands = 0;
    const char* last_command = nullptr;
  };
  std::unordered_map<std::string_view, Uses> uses;
  for (const auto& [command, detail] : details) {
    for (const DetailCandidate& candidate : detail_candidates(command)) {
      Uses& each = uses[candidate.text];
      if (std::exchange(each.last_command, command.data()) != command.data()) ++each.commands;
    }
  }
  const auto rank = [&](const DetailCandidate& each) {
    const size_t count = uses[each.text].commands;
    return std::tuple(count == details.size(), each.is_temporary, count, each.is_option, each.is_output,
                      each.text.size());
  };
  for (auto& [command, detail] : details) {
    const std::vector<DetailCandidate> candidates = detail_candidates(command);
    const auto best = std::ranges::min_element(candidates, {}, rank);
    if (best != candidates.end() && uses[best->text].commands != details.size()) detail = best->text;
  }
}

void label_namesakes(const Snapshot& snapshot, const std::vector<ProcessIndex>& namesakes, ProcessLabels& labels) {
  std::unordered_map<std::string_view, std::string_view> details;  // by command
  for (const ProcessIndex process_index : namesakes) {
    const Process& process = snapshot.processes[process_index];
    if (process.title.empty() && !process.command.empty()) details.try_emplace(process.command);
  }
  choose_details(details);
  for (const ProcessIndex process_index : namesakes) {
    const Process& process = snapshot.processes[process_index];
    labels.by_process[process_index].detail =
        shortened_detail(!process.title.empty() ? without_activity(role_in_title(process.title, process.name))
                                                : details[process.command]);
  }
}

ProcessLabels label_processes(const Snapshot& snapshot) {
  ProcessLabels labels;
  labels.by_process.resize(snapshot.processes.size());
  std::unordered_map<std::string_view, std::vector<ProcessIndex>> by_name;
  std::unordered_map<uint64_t, uint32_t> pid_uses;
  const bool has_machines = has_several_machines(snapshot);
  const auto uses_of = [&](const Process& process) -> uint32_t& {
    return pid_uses[uint64_t{has_machines ? uint32_t{process.machine} : 0} << 32U | process.pid];
  };
  for (const ProcessIndex process_index : snapshot.processes.indices()) {
    const Process& process = snapshot.processes[process_index];
    if (process.rank != kNoRank) {
      labels.by_process[process_index].detail = "rank " + std::to_string(process.rank);
    } else {
      by_name[process.name].push_back(process_index);
    }
    labels.by_process[process_index].position_in_pid = uses_of(process) + 1;
    if (process.is_foreign) continue;
    ++uses_of(process);
    ++labels.own_processes;
  }
  for (const ProcessIndex process_index : snapshot.processes.indices()) {
    const Process& process = snapshot.processes[process_index];
    if (uses_of(process) == (process.is_foreign ? 0 : 1)) labels.by_process[process_index].position_in_pid = 0;
  }
  for (const auto& [name, namesakes] : by_name) {
    if (namesakes.size() > 1) label_namesakes(snapshot, namesakes, labels);
  }
  return labels;
}

}  // namespace

const ProcessLabels& process_labels_of(const Snapshot& snapshot) {
  return snapshot.process_labels.get([&] { return label_processes(snapshot); });
}

std::string with_process_detail(const std::string& name, const Snapshot& snapshot, ProcessIndex process_index) {
  if (process_index == kNoProcess) return name;
  const std::string& detail = process_labels_of(snapshot).by_process[process_index].detail;
  return detail.empty() ? name : name + " · " + detail;
}

bool has_several_machines(const Snapshot& snapshot) {
  size_t known = 0;
  return std::ranges::any_of(snapshot.machines,
                             [&](const Machine& machine) { return !machine.host.empty() && ++known == 2; });
}

std::string machine_name(const Snapshot& snapshot, MachineIndex machine) {
  const Machine& own = snapshot.machines[machine];
  return own.host.empty() ? "imported" + own.name : own.name;
}

std::string telling_machine_name(const Snapshot& snapshot, MachineIndex machine) {
  return machine != kNoMachine && has_several_machines(snapshot) ? machine_name(snapshot, machine) : "";
}

std::string on_machine(const Snapshot& snapshot, MachineIndex machine) {
  const std::string name = telling_machine_name(snapshot, machine);
  return name.empty() || snapshot.machines[machine].host.empty() ? "" : " on " + name;
}

std::vector<std::string_view> arguments_of(const Process& process) {
  return parts_between(process.command, std::string_view("\0", 1));
}

std::string command_line_of(const Process& process) {
  std::string line = process.command;
  if (line.ends_with('\0')) line.pop_back();
  std::ranges::replace(line, '\0', ' ');
  return line;
}

std::shared_ptr<const Snapshot> without_command_lines(const Snapshot& snapshot) {
  auto copy = std::make_shared<Snapshot>(snapshot);
  for (Process& process : copy->processes) {
    process.command.clear();
    process.title.clear();
  }
  return copy;
}

}  // namespace kymo::capture
