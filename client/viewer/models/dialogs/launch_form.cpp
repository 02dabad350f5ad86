#include "client/viewer/models/dialogs/launch_form.hpp"

#include <algorithm>
#include <charconv>

#include "client/capture/storage/file.hpp"
#include "common/format/hook_variables.hpp"

namespace kymo::viewer {
namespace {

constexpr std::string_view kNoZones = "KYMO_MODE=off";

Result<std::vector<std::string>> split_words(std::string_view text, const std::string& field) {
  std::vector<std::string> words;
  bool is_in_word = false;
  char quote = 0;
  for (size_t offset = 0; offset < text.size(); ++offset) {
    const char letter = text[offset];
    const bool is_blank = quote == 0 && (letter == ' ' || letter == '\t');
    if (!std::exchange(is_in_word, !is_blank) && !is_blank) words.emplace_back();
    const std::string_view next = text.substr(offset + 1, 1);
    if (letter == '\\' && !next.empty() && (quote == 0 || (quote == '"' && (next == "\"" || next == "\\")))) {
      words.back() += text[++offset];
    } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote != 0 ? '\0' : letter;
    } else if (!is_blank) {
      words.back() += letter;
    }
  }
  if (quote != 0) return Error{"a quote in the " + field + " is never closed"};
  return words;
}

std::string join_words(std::span<const std::string> words) {
  std::string text;
  for (const std::string& word : words) {
    const bool needs_quotes = word.empty() || word.find_first_of(" \t\"'\\") != std::string::npos;
    text += std::string(text.empty() ? "" : " ") + (needs_quotes ? "\"" : "");
    for (const char letter : word)
      text += letter == '"' || letter == '\\' ? std::string{'\\', letter} : std::string{letter};
    text += needs_quotes ? "\"" : "";
  }
  return text;
}

}  // namespace

void LaunchForm::fill_in(const Target& target) {
  std::vector<std::string> variables = target.variables;
  const bool has_zones = std::erase(variables, kNoZones) == 0;
  takes_frame_images = std::erase(variables, hooks::kWithFrameImages) != 0;
  program = target.command[0];
  arguments = join_words(std::span(target.command).subspan(1));
  environment = join_words(variables);
  folder = target.folder;
  ssh_host = target.ssh_host;
  observe_options = target.observe_options;
  preloading = target;
  mode = !has_zones                                               ? Mode::sampling
         : observe_options.rate != 0 || target.samples_by_default ? Mode::both
                                                                  : Mode::zones;
  if (observe_options.rate != 0) rate = std::to_string(observe_options.rate);
}

Result<Target> LaunchForm::read() const {
  if (program.empty()) return Error{"it needs a program"};
  Result<std::vector<std::string>> words = split_words(arguments, "arguments");
  Result<std::vector<std::string>> variables = split_words(environment, "environment");
  if (!words.ok() || !variables.ok()) return words.ok() ? variables.error() : words.error();
  for (const std::string& variable : *variables) {
    if (variable.find('=') == std::string::npos || variable[0] == '=')
      return Error{"'" + variable + "' in the environment is not NAME=value"};
  }
  // ssh starts in the home folder.
  const auto expanded = [&](const std::string& path) {
    return ssh_host.empty() ? with_home(path) : path == "~" || path.starts_with("~/") ? "." + path.substr(1) : path;
  };
  Target target{.command = *words,
                .ssh_host = ssh_host,
                .observe_options = observe_options,
                .samples_by_default = false,
                .folder = expanded(folder),
                .variables = *variables,
                .traces_locks = preloading.traces_locks,
                .traces_memory = preloading.traces_memory,
                .traces_gpu = preloading.traces_gpu,
                .lock_threshold = preloading.lock_threshold,
                .memory_sample = preloading.memory_sample};
  target.command.insert(target.command.begin(), expanded(program));
  if (takes_frame_images && target.traces_gpu) target.variables.emplace_back(hooks::kWithFrameImages);
  // The preloaded libraries need the server.
  if (mode == Mode::sampling && !target.is_traced()) target.variables.emplace_back(kNoZones);
  target.observe_options.rate = 0;
  target.observe_options.wall &= mode != Mode::zones;
  if (mode == Mode::zones) return target;
  const auto [stop, error] = std::from_chars(rate.data(), rate.data() + rate.size(), target.observe_options.rate);
  if (error != std::errc() || *stop != '\0' || target.observe_options.rate == 0 ||
      target.observe_options.rate > ObserveOptions::kGreatestRate)
    return Error{"the rate must be from 1 to " + std::to_string(ObserveOptions::kGreatestRate)};
  return target;
}

}  // namespace kymo::viewer
