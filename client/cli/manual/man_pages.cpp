// Generates the man pages, in roff, from the commands' help.

#include <fmt/format.h>

#include <algorithm>
#include <sstream>

#include "client/cli/manual/writers.hpp"

namespace kymo::cli {
namespace {

constexpr const char* kIntroduction = R"(.SH DESCRIPTION
Kymo records what a native program does, and shows it on a timeline.
A program that has zones from
.I <kymo/kymo.h>
can be joined at any time, with its recent past; any other is sampled.
To see it at work, run
.BR "kymo view \-\- kymo\-demo" .
.PP
Results go to standard output, and progress and errors to standard error.
Times take a unit: 1.5s, 200ms, 40us.
)";

constexpr const char* kReference = R"(.SH "EXIT STATUS"
0, 1 for a failure, or 2 for wrong usage.
.B kymo record
gives a launched program's status, or 128 + N for signal N.
.SH ENVIRONMENT
.TP
.B KYMO_TOKEN
The token that a client shows and that a program asks for; random by default.
.TP
.B KYMO_WORKERS
How many further threads index, scan and pack, from 0 to 15.
.PP
The profiled program reads these, among others:
.TP
.B KYMO_MODE
.B history
(the default),
.B on\-demand
or
.BR off .
.TP
.B KYMO_HISTORY_MB
The size of the history; 32 by default.
.TP
.B KYMO_SUMMARY_MB
The limit on the summary of what has left the history; 8 by default, and 0 for none.
.TP
.B KYMO_OUTPUT
A file that also gets the whole stream; %p is the process id.
.TP
.B KYMO_LISTEN
.IR HOST : PORT
or
.BR off ;
a free loopback port by default.
.SH FILES
.TP
.I $XDG_CONFIG_HOME/kymo
The viewer's settings and templates.
.TP
.I $XDG_STATE_HOME/kymo
The list of recent captures.
.TP
.I $XDG_CACHE_HOME/kymo
Live data, until it is saved or discarded.
.TP
.I $XDG_RUNTIME_DIR/kymo
The ports and tokens of running programs.
.SH "SEE ALSO"
The manual, which is installed in
.IR share/doc/kymo .
)";

/// Escapes one line of plain text for roff.
std::string roff(std::string_view text) {
  std::string line = text.starts_with('.') ? "\\&" : "";
  for (const char letter : text) {
    line += letter == '\\' ? "\\e" : letter == '-' ? "\\-" : letter == '\'' ? "\\(aq" : std::string(1, letter);
  }
  return line;
}

std::string head(const std::string& name, std::string text) {
  std::string title = name;
  std::transform(title.begin(), title.end(), title.begin(), toupper);
  text[0] = static_cast<char>(tolower(text[0]));
  return fmt::format(".TH {} 1 \"\" \"Kymo {}\" \"Kymo Manual\"\n.nh\n.ad l\n.SH NAME\n{} \\- {}\n", roff(title),
                     program_version(), roff(name), roff(text));
}

std::string form_of(const OptionHelp& option) {
  if (option.is_positional()) return "\\fI" + option.names[0] + "\\fR" + (option.is_repeatable ? "..." : "");
  std::string form;
  for (const std::string& name : option.names) form += (form.empty() ? "\\fB" : ", \\fB") + roff(name) + "\\fR";
  return option.kind.empty() ? form : form + " \\fI" + roff(option.kind) + "\\fR";
}

std::string synopsis(const CommandHelp& command) {
  std::string text = ".SH SYNOPSIS\n.B kymo " + command.name + "\n[\\fIOPTIONS\\fR]";
  for (OptionHelp option : command.options) {
    option.names.resize(1);
    if (option.is_required) text += " " + form_of(option);
    if (!option.is_required && option.is_positional()) text += " [" + form_of(option) + "]";
  }
  return text + (command.launches() ? " [\\fB\\-\\-\\fR \\fIPROGRAM ARGS\\fR]\n" : "\n");
}

/// The DESCRIPTION section. Indented lines keep their layout.
std::string notes(const CommandHelp& command) {
  std::string text = ".SH DESCRIPTION\n" + roff(command.text) + ".\n.PP\n";
  std::istringstream lines(command.notes);
  for (std::string line; std::getline(lines, line);) {
    if (!line.empty()) text += line[0] == ' ' ? ".nf\n" + roff(line) + "\n.fi\n" : roff(line) + "\n";
  }
  return text.ends_with(".PP\n") ? text.substr(0, text.size() - 4) : text;
}

std::string options(const CommandHelp& command) {
  std::vector<std::string> groups;
  for (const OptionHelp& option : command.options) {
    if (std::find(groups.begin(), groups.end(), option.group) == groups.end()) groups.push_back(option.group);
  }
  std::string text = ".SH OPTIONS\n";
  for (const std::string& group : groups) {
    if (group != groups[0]) text += ".SS " + roff(group) + "\n";
    for (const OptionHelp& option : command.options) {
      if (option.group == group) text += fmt::format(".TP\n{}\n{}.\n", form_of(option), roff(option.text));
    }
  }
  return text;
}

std::string examples(const CommandHelp& command) {
  std::string text = ".SH EXAMPLES\n.EX\n";
  for (const std::string& example : command.examples) text += roff(example) + "\n";
  return text + ".EE\n";
}

}  // namespace

std::string man_page_of_program(const CommandHelp& program) {
  std::string text = head("kymo", program.text.substr(program.text.find(' ') + 1)) +
                     ".SH SYNOPSIS\n.B kymo\n\\fICOMMAND\\fR [\\fIOPTIONS\\fR]\n" + kIntroduction + ".SH COMMANDS\n";
  for (const CommandHelp& command : program.commands)
    text += fmt::format(".TP\n.BR kymo\\-{} (1)\n{}.\n", command.name, roff(command.text));
  return text + options(program) + examples(program) + kReference;
}

std::string man_page_of(const CommandHelp& command) {
  return head("kymo-" + command.name, command.text) + synopsis(command) + notes(command) + options(command) +
         examples(command) + ".SH \"SEE ALSO\"\n.BR kymo (1)\n";
}

}  // namespace kymo::cli
