// Generates the bash, zsh and fish completions from the commands' help.

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "client/cli/manual/writers.hpp"

namespace kymo::cli {
namespace {

enum class Value { none, file, folder, process, word, other };

Value value_of(const OptionHelp& option) {
  if (option.is_positional()) return option.names[0] == "NAME" ? Value::other : Value::file;
  if (option.kind.empty()) return Value::none;
  if (option.kind.ends_with("FILE")) return Value::file;
  if (option.kind == "DIR") return Value::folder;
  if (option.kind == "PID") return Value::process;
  return islower(option.kind[0]) != 0 ? Value::word : Value::other;
}

/// The literal choices in a value type such as `total|self` or `peak|TIME`, separated by spaces.
std::string words_of(const OptionHelp& option) {
  std::string words(option.kind.begin(), std::find_if(option.kind.begin(), option.kind.end(), isupper));
  if (words.ends_with('|')) words.pop_back();
  std::replace(words.begin(), words.end(), '|', ' ');
  return words;
}

/// For use between single quotes, with a backslash before each of `special`.
std::string quoted(std::string_view text, std::string_view special = {}) {
  std::string result;
  for (const char letter : text) {
    if (special.find(letter) != std::string_view::npos) result += '\\';
    result += letter == '\'' ? "'\\''" : std::string(1, letter);
  }
  return result;
}

std::string bash_values(const OptionHelp& option) {
  switch (value_of(option)) {
    case Value::folder: return "compopt +o default -o dirnames 2>/dev/null";
    case Value::process: return R"x(_kymo_offer "$(kymo list 2>/dev/null | awk '$1 + 0 { print $1 }')")x";
    case Value::word: return "_kymo_offer '" + words_of(option) + "'";
    case Value::other: return "_kymo_offer ''";
    default: return ":";
  }
}

std::string zsh_values(const OptionHelp& option) {
  const std::string message = ":" + quoted(option.is_positional() ? option.names[0] : option.kind, ":") + ":";
  switch (value_of(option)) {
    case Value::none: return "";
    case Value::file: return message + "_files";
    case Value::folder: return message + "_files -/";
    case Value::process: return message + "_pids";
    case Value::word: return message + "(" + words_of(option) + ")";
    default: return message + " ";
  }
}

std::string fish_values(const OptionHelp& option) {
  switch (value_of(option)) {
    case Value::none: return "";
    case Value::file: return " -rF";
    case Value::folder: return " -xa '(__fish_complete_directories)'";
    case Value::process: return " -xa '(__fish_complete_pids)'";
    case Value::word: return " -xa '" + words_of(option) + "'";
    default: return " -x";
  }
}

constexpr const char* kBash = R"x(_kymo_offer() {{
  compopt +o default 2>/dev/null
  mapfile -t COMPREPLY < <(compgen -W "$1" -- "${{COMP_WORDS[COMP_CWORD]}}")
}}

_kymo() {{
  local place options
  ((COMP_CWORD > 1)) || {{ _kymo_offer '{}--help --version'; return; }}
  for ((place = 2; place < COMP_CWORD; ++place)); do
    [ "${{COMP_WORDS[place]}}" = -- ] || continue
    if declare -F _command_offset >/dev/null; then _command_offset $((place + 1)); fi
    return
  done
  case ${{COMP_WORDS[1]}} in
{}  esac
  [[ ${{COMP_WORDS[COMP_CWORD]}} != -* ]] || _kymo_offer "$options"
}}

complete -o default -F _kymo kymo
)x";

constexpr const char* kZsh = R"x(#compdef kymo

local -a commands=(
{})
if (( CURRENT == 2 )); then
  _describe command commands
  return
fi
local dashes=${{words[(i)--]}}
if (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  _normal
  return
fi
shift words
(( CURRENT-- ))
case $words[1] in
{}esac
)x";

constexpr const char* kFish = R"x(function __kymo_is
    set -l words (commandline -opc)
    test "$words[2]" = $argv[1]; and not contains -- -- $words
end

function __kymo_program
    set -l words (commandline -opc)
    set -l dashes (contains -i -- -- $words)
    set -e words[1..$dashes]
    complete -C (string join -- ' ' (string escape -- $words) (commandline -ct))
end

complete -c kymo -n 'contains -- -- (commandline -opc)' -fa '(__kymo_program)'
complete -c kymo -n __fish_is_first_arg -f -l help -d 'Print the commands'
complete -c kymo -n __fish_is_first_arg -f -l version -d 'Print the version'
)x";

}  // namespace

std::string bash_completions(const CommandHelp& program) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : program.commands) {
    names += command.name + " ";
    cases += "    " + command.name + ")\n      case ${COMP_WORDS[COMP_CWORD - 1]} in\n";
    std::vector<std::string> all;
    for (const OptionHelp& option : command.options) {
      if (option.is_positional()) continue;
      all.insert(all.end(), option.names.begin(), option.names.end());
      if (!option.kind.empty())
        cases += fmt::format("        {}) {}; return ;;\n", fmt::join(option.names, " | "), bash_values(option));
    }
    cases += fmt::format("      esac\n      options='{}' ;;\n", fmt::join(all, " "));
  }
  return fmt::format(fmt::runtime(kBash), names, cases);
}

std::string zsh_completions(const CommandHelp& program) {
  std::string names;
  std::string cases;
  for (const CommandHelp& command : program.commands) {
    names += fmt::format("  '{}:{}'\n", command.name, quoted(command.text));
    cases += "  " + command.name + ") _arguments";
    for (const OptionHelp& option : command.options) {
      for (const std::string& name : option.names) {
        const std::string start = option.is_positional() ? "" : name + "[" + quoted(option.text, "[]:") + "]";
        cases += fmt::format(" \\\n    '{}{}{}'", option.is_repeatable ? "*" : "", start, zsh_values(option));
      }
    }
    cases += " ;;\n";
  }
  return fmt::format(fmt::runtime(kZsh), names, cases);
}

std::string fish_completions(const CommandHelp& program) {
  std::string text = kFish;
  for (const CommandHelp& command : program.commands) {
    text +=
        fmt::format("\ncomplete -c kymo -n __fish_is_first_arg -fa {} -d '{}'\n", command.name, quoted(command.text));
    for (const OptionHelp& option : command.options) {
      if (option.is_positional()) continue;
      text += "complete -c kymo -n '__kymo_is " + command.name + "'";
      for (const std::string& name : option.names)
        text += name.starts_with("--") ? " -l " + name.substr(2) : " -s " + name.substr(1);
      text += fmt::format("{} -d '{}'\n", fish_values(option), quoted(option.text));
    }
  }
  return text;
}

}  // namespace kymo::cli
