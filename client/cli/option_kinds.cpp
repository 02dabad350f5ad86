#include "client/cli/option_kinds.hpp"

#include <algorithm>

#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "common/base/time_text.hpp"

namespace kymo::cli {

Nanos read_time(const std::string& option, const std::string& text) {
  const std::optional<Nanos> time = parse_time(text);
  if (!time) throw CLI::ValidationError(option, "'" + text + "' is not a time with a unit, such as 1.5s or 200ms");
  return *time;
}

void add_time(CLI::App& command, const std::string& name, std::optional<Nanos>& time, const std::string& help) {
  const auto read = [&time, name](const std::string& text) { time = read_time(name, text); };
  command.add_option_function<std::string>(name, read, help)->type_name("TIME");
}

CLI::Option* add_text(CLI::App& command, const std::string& name, std::optional<std::string>& text,
                      const std::string& kind, const std::string& help) {
  const auto read = [&text](const std::string& given) { text = given; };
  return command.add_option_function<std::string>(name, read, help)->type_name(kind);
}

CLI::Option* add_texts(CLI::App& command, const std::string& name, std::vector<std::string>& texts,
                       const std::string& kind, const std::string& help) {
  return command.add_option(name, texts, help)->type_name(kind)->allow_extra_args(false);
}

void add_symbols(CLI::App& command, std::vector<std::string>& folders) {
  add_texts(command, "--symbols", folders, "DIR", "Look here too for binaries and debug files; may be repeated");
}

void add_inspectors(CLI::App& command, std::vector<std::string>& files) {
  add_texts(command, "--inspect", files, "FILE", "Run these inspectors too, whose results are states; may be repeated");
}

void add_range(CLI::App& command, std::optional<Nanos>& from, std::optional<Nanos>& to) {
  add_time(command, "--from", from, "Start here, counted from the capture's start: 1.5s, 200ms");
  add_time(command, "--to", to, "Stop here");
}

void check_range(const std::optional<Nanos>& from, const std::optional<Nanos>& to) {
  if (to && *to <= from.value_or(0)) throw CLI::ValidationError("--to must be later than --from");
}

void add_count(CLI::App& command, const std::string& name, const std::function<void(size_t)>& take,
               const std::string& help) {
  command.add_option_function<size_t>(name, take, help)
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));
}

void add_choice(CLI::App& command, const std::string& name, size_t& choice, const std::vector<std::string>& words,
                const std::string& help) {
  const std::string all = CLI::detail::join(words, "|");
  const auto read = [&choice, name, words, all](const std::string& word) {
    choice = static_cast<size_t>(std::find(words.begin(), words.end(), word) - words.begin());
    if (choice == words.size()) throw CLI::ValidationError(name, "'" + word + "' is not one of " + all);
  };
  command.add_option_function<std::string>(name, read, help)->type_name(all);
}

void add_share(CLI::App& command, const std::string& name, const std::function<void(double)>& take,
               const std::string& help) {
  const auto read = [take, name](const std::string& text) {
    char* end = nullptr;
    const double percent = std::strtod(text.c_str(), &end);
    if (end == text.c_str() || std::string_view(end) != "%" || !(percent >= 0 && percent < 1e9))
      throw CLI::ValidationError(name, "'" + text + "' is not a percentage, such as 10%");
    take(percent / 100);
  };
  command.add_option_function<std::string>(name, read, help)->type_name("N%");
}

}  // namespace kymo::cli
