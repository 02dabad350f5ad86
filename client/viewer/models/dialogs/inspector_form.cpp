#include "client/viewer/models/dialogs/inspector_form.hpp"

#include "client/analysis/inspectors/inspector.hpp"
#include "client/capture/model/text.hpp"

namespace kymo::viewer {
namespace {

std::string as_word(const std::string& name) {
  if (name.find_first_of(" \t\"#=<>") == std::string::npos) return name;
  std::string word = "\"";
  for (const char letter : name) word += letter == '"' ? "\\\"" : std::string(1, letter);
  return word + '"';
}

void end_line(std::string& text) {
  if (!text.empty() && text.back() != '\n') text += '\n';
}

}  // namespace

void InspectorForm::open(const std::string& present) {
  wants_focus = true;
  text = present;
  check();
}

void InspectorForm::check() {
  validation_error = printable(parse_inspectors(text).error().message);
}

void InspectorForm::add_transition() {
  if (from.empty() || to.empty() || subject.empty()) {
    validation_error = "A transition needs both states, and what fires it.";
    return;
  }
  if (text.find("inspector") == std::string::npos) text.insert(0, "inspector mine\n");
  end_line(text);
  const TriggerWords& kind = kTriggers[trigger];
  text += "  " + as_word(from) + " -> " + as_word(to) + " " + kind.words + " " +
          (kind.needs_quotes ? as_word(subject) : subject) + "\n";
  from = std::exchange(to, {});
  subject.clear();
  check();
}

void InspectorForm::add_example() {
  end_line(text);
  text +=
      "inspector reply time\n"
      "  idle    -> serving  on message \"request received\"\n"
      "  serving -> late     after 5ms\n"
      "  *       -> idle     on message \"reply sent\"\n";
  check();
}

void InspectorForm::load() {
  Result<std::string> loaded = read_inspectors(path);
  validation_error = printable(loaded.error().message);
  if (!loaded.ok()) return;
  // Text that does not parse cannot be merged, so the file is appended to it and nothing is lost.
  end_line(text);
  text = parse_inspectors(text).ok() ? merge_inspectors(text, *loaded) : text + *loaded;
  check();
}

}  // namespace kymo::viewer
