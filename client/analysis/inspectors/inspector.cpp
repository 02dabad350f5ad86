#include "client/analysis/inspectors/inspector.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <functional>

#include "client/analysis/units.hpp"
#include "client/capture/model/text.hpp"
#include "client/capture/storage/file.hpp"

namespace kymo::analysis {
namespace {

constexpr size_t kMostBytes = size_t{64} << 10U;
constexpr size_t kMostInspectors = 32;
constexpr size_t kMostPlots = 32;
constexpr size_t kMostStates = 64;
constexpr size_t kMostTransitions = 256;
constexpr std::string_view kSpaces = " \t\r";

struct Wrong {
  std::string cause;
  size_t line = 0;  // 0 for the line that is being parsed
};

std::string in_quotes(std::string_view text) {
  return "'" + printable(text) + "'";
}

/// Splits a line into words. A word in double quotes may hold anything, with \" for a quote. # starts a comment.
class Words {
 public:
  explicit Words(std::string_view line) : rest_(line) {}

  bool done() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(kSpaces), rest_.size()));
    return rest_.empty() || rest_[0] == '#';
  }

  bool take(std::string_view sign) {
    const bool is_word = std::isalpha(static_cast<unsigned char>(sign[0])) != 0;
    if (done() || !(is_word ? bare_word() == sign : rest_.starts_with(sign))) return false;
    rest_.remove_prefix(sign.size());
    return true;
  }

  std::string next(const char* what) {
    if (done() || bare_word().empty()) {
      if (done() || rest_[0] != '"')
        throw Wrong{fmt::format("{} is missing{}", what, done() ? "" : " before " + in_quotes(rest()))};
      return quoted();
    }
    const std::string_view word = bare_word();
    rest_.remove_prefix(word.size());
    return std::string(word);
  }

  /// Words up to a sign or the end, with one space between them.
  std::string name(const char* what) {
    std::string text = next(what);
    while (!done() && !bare_word().empty()) text += " " + next(what);
    return text;
  }

  [[nodiscard]] std::string_view rest() const { return rest_.substr(0, rest_.find_last_not_of(kSpaces) + 1); }

 private:
  [[nodiscard]] std::string_view bare_word() const {
    return rest_.substr(0, std::min(rest_.find_first_of(" \t\r\"#=<>"), rest_.find("->")));
  }

  std::string quoted() {
    std::string text;
    for (size_t position = 1; position < rest_.size(); ++position) {
      if (rest_[position] == '"') {
        rest_.remove_prefix(position + 1);
        return text;
      }
      if (rest_.substr(position, 2) == "\\\"") ++position;
      text += rest_[position];
    }
    throw Wrong{"a quote is not closed"};
  }

  std::string_view rest_;
};

Trigger read_trigger(Words& words) {
  using enum Trigger::Kind;
  if (words.take("begin")) return {begin, words.name("a zone's name")};
  if (words.take("end")) return {end, words.name("a zone's name")};
  if (words.take("state")) {
    const std::string variable = words.name("a variable's name");
    if (!words.take("=")) throw Wrong{"a state needs its value: state NAME = VALUE"};
    return {state, variable, words.name("the value")};
  }
  if (words.take("counter")) {
    Trigger trigger{above, words.name("a counter's name")};
    if (words.take("<")) {
      trigger.kind = below;
    } else if (!words.take(">")) {
      throw Wrong{"a counter needs a threshold: counter NAME > NUMBER, or < NUMBER"};
    }
    const std::string number = words.next("the threshold");
    const auto [last, error] = std::from_chars(number.data(), number.data() + number.size(), trigger.threshold);
    if (error != std::errc() || last != number.data() + number.size() || !std::isfinite(trigger.threshold))
      throw Wrong{in_quotes(number) + " is not a number"};
    return trigger;
  }
  if (!words.take("message"))
    throw Wrong{"after 'on' comes begin, end, state, counter or message" +
                (words.done() ? "" : ", not " + in_quotes(words.rest()))};
  const std::string source = words.name("what the message says");
  Result<Pattern> pattern = Pattern::expression(source);
  if (!pattern.ok())
    throw Wrong{in_quotes(source) + " is not a regular expression: " + printable(pattern.error().message)};
  return {message, source, "", 0, *pattern};
}

template <typename T>
size_t find_or_add(std::vector<T>& all, const T& one) {
  const auto index = static_cast<size_t>(std::find(all.begin(), all.end(), one) - all.begin());
  if (index == all.size()) all.push_back(one);
  return index;
}

void read_transition(Words& words, size_t line, Inspector& inspector) {
  Inspector::Transition transition{line};
  transition.from = words.take("*") ? Inspector::kAnyState : find_or_add(inspector.states, words.next("a state"));
  if (!words.take("->"))
    throw Wrong{"expected FROM -> TO, and then 'on' or 'after'; a state's name with spaces needs quotes"};
  if (inspector.states.empty()) throw Wrong{"the first transition must name the state that it starts in, not *"};
  if (words.take("*")) throw Wrong{"* can stand only before the arrow"};
  transition.to = find_or_add(inspector.states, words.next("the state to go to"));
  if (words.take("after")) {
    std::string text = words.name("the time");
    std::erase(text, ' ');
    transition.after = parse_time(text).value_or(0);
    if (transition.after <= 0) throw Wrong{in_quotes(text) + " is not a time above 0 with a unit, such as 5ms"};
  } else if (words.take("on")) {
    transition.trigger = find_or_add(inspector.triggers, read_trigger(words));
  } else {
    throw Wrong{"after the second state comes 'on' or 'after'" +
                (words.done() ? "" : ", not " + in_quotes(words.rest()))};
  }
  inspector.transitions.push_back(transition);
  if (inspector.states.size() > kMostStates || inspector.transitions.size() > kMostTransitions)
    throw Wrong{fmt::format("an inspector may have {} states and {} transitions", kMostStates, kMostTransitions)};
}

/// Takes the word that starts a plot's line. A transition may start with the same word, as the name of a state.
bool take_plot(Words& words) {
  Words after = words;
  if (!after.take("plot") || after.take("->")) return false;
  return words.take("plot");
}

PlotDefinition read_plot(Words& words) {
  const auto next = [&](const char* what) { return unescape_plot_word(words.next(what)); };
  PlotDefinition plot;
  plot.is_sum = words.take("sum");
  if (!words.take(plot.is_sum ? "per" : "length"))
    throw Wrong{"expected 'plot length of NAME' or 'plot sum per frame of NAME'"};
  if (plot.is_sum) {
    const bool is_quoted = !words.done() && words.rest().starts_with('"');
    plot.frames = next("'frame' or a time");
    if (const std::optional<Nanos> time = is_quoted ? std::nullopt : parse_time(plot.frames)) {
      if (*time < kMillisecond) throw Wrong{"a plot's interval must be at least 1ms"};
      plot.interval = *time;
      plot.frames.clear();
    }
  }
  while (!words.take("of")) {
    if (words.take("cpu")) {
      plot.is_cpu_time = true;
    } else if (words.take("in")) {
      plot.source = next("a sampled event or 'spans'");
    } else if (words.take("on")) {
      plot.threads.push_back(next("a thread's name"));
    } else {
      throw Wrong{"expected 'of NAME'" + (words.done() ? "" : ", not " + in_quotes(words.rest()))};
    }
  }
  plot.name = unescape_plot_word(words.name("a function's name"));
  return plot;
}

bool has_plot(const std::vector<PlotDefinition>& plots, const std::string& title) {
  return std::any_of(plots.begin(), plots.end(), [&](const PlotDefinition& each) { return each.title() == title; });
}

/// The states that can be reached from `from`: by time-outs alone if `by_time`, and otherwise by any transition.
std::vector<bool> reachable(const Inspector& inspector, size_t from, bool by_time) {
  std::vector<bool> reached(inspector.states.size());
  for (size_t round = 0; round < reached.size(); ++round) {
    for (const Inspector::Transition& each : inspector.transitions) {
      const bool is_any = each.from == Inspector::kAnyState;
      // A time-out from "any state" does not apply in its own target state.
      if (is_any && each.after != 0 && each.to == from &&
          std::count(reached.begin(), reached.end(), true) == (reached[from] ? 1 : 0))
        continue;
      if ((each.after != 0 || !by_time) && (is_any || each.from == from || reached[each.from])) reached[each.to] = true;
    }
  }
  return reached;
}

void check(const Inspector& inspector, size_t line) {
  if (inspector.transitions.empty()) throw Wrong{in_quotes(inspector.name) + " has no transitions", line};
  const std::vector<bool> reached = reachable(inspector, 0, false);
  for (const Inspector::Transition& each : inspector.transitions) {
    if (each.from != Inspector::kAnyState && each.from != 0 && !reached[each.from])
      throw Wrong{"nothing leads to the state " + in_quotes(inspector.states[each.from]), each.line};
    if (each.after != 0 && reachable(inspector, each.to, true)[each.to])
      throw Wrong{"time-outs alone lead from " + in_quotes(inspector.states[each.to]) + " back to it, without end",
                  each.line};
  }
}

/// Gives each line with its number.
void visit_lines(std::string_view text, const std::function<void(size_t, std::string_view)>& visit) {
  for (size_t number = 1; !text.empty(); ++number) {
    const size_t size = std::min(text.find('\n'), text.size());
    visit(number, text.substr(0, size));
    text.remove_prefix(std::min(size + 1, text.size()));
  }
}

}  // namespace

std::string signature_of(const Inspector& inspector) {
  std::string text = inspector.name;
  for (const std::string& state : inspector.states) text += "\n" + state;
  for (const Trigger& each : inspector.triggers)
    text += fmt::format("\n{} {} = {} {}", static_cast<int>(each.kind), each.name, each.value, each.threshold);
  for (const Inspector::Transition& each : inspector.transitions)
    text += fmt::format("\n{} {} {} {}", each.from, each.to, each.trigger, each.after);
  return text;
}

Result<InspectorText> parse_inspector_text(std::string_view text) {
  if (text.size() > kMostBytes) return Error{"inspectors may take up to 64 KiB"};
  std::vector<Inspector> all;
  std::vector<PlotDefinition> plots;
  size_t line = 0;
  size_t first_line = 0;
  try {
    visit_lines(text, [&](size_t number, std::string_view letters) {
      line = number;
      Words words(letters);
      if (words.done()) return;
      if (words.take("inspector")) {
        if (!all.empty()) check(all.back(), first_line);
        first_line = line;
        const std::string name = words.name("the inspector's name");
        if (std::any_of(all.begin(), all.end(), [&](const Inspector& each) { return each.name == name; }))
          throw Wrong{"there is an inspector named " + in_quotes(name) + " already"};
        if (all.size() == kMostInspectors) throw Wrong{fmt::format("there may be {} inspectors", kMostInspectors)};
        all.push_back({name});
      } else if (take_plot(words)) {
        PlotDefinition plot = read_plot(words);
        if (has_plot(plots, plot.title())) throw Wrong{"there is a plot " + in_quotes(plot.title()) + " already"};
        if (plots.size() == kMostPlots) throw Wrong{fmt::format("there may be {} plots", kMostPlots)};
        plots.push_back(std::move(plot));
      } else if (all.empty()) {
        throw Wrong{"expected 'inspector NAME' first"};
      } else {
        read_transition(words, line, all.back());
      }
      if (!words.done()) throw Wrong{"unexpected " + in_quotes(words.rest()) + "; a name with such signs needs quotes"};
    });
    if (!all.empty()) check(all.back(), first_line);
  } catch (const Wrong& wrong) {
    return Error{fmt::format("line {}: {}", wrong.line != 0 ? wrong.line : line, wrong.cause)};
  }
  return InspectorText{std::move(all), std::move(plots)};
}

Result<std::vector<Inspector>> parse_inspectors(std::string_view text) {
  Result<InspectorText> all = parse_inspector_text(text);
  if (!all.ok()) return all.error();
  return std::move(all->inspectors);
}

Result<std::string> read_inspectors(const std::string& path) {
  Result<File> file = File::open_for_reading(path);
  if (!file.ok()) return file.error();
  // UTF-16 takes twice the bytes.
  if (file->size() > 2 * kMostBytes) return Error{path + ": inspectors may take up to 64 KiB"};
  std::vector<uint8_t> contents(file->size());
  if (!file->read_at(0, contents)) return Error{"cannot read " + path};
  Result<std::string> text = decode_text(as_text(contents));
  if (!text.ok()) return Error{path + ": " + text.error().message};
  Result<InspectorText> all = parse_inspector_text(*text);
  if (!all.ok()) return Error{path + ", " + all.error().message};
  if (all->empty()) return Error{path + " has no inspector"};
  return text;
}

std::string merge_inspectors(std::string_view text, std::string_view more) {
  Result<InspectorText> added = parse_inspector_text(more);
  if (!added.ok() || added->empty()) return std::string(text);
  if (!parse_inspectors(text).ok() || text == more) return std::string(more);
  std::string merged;
  bool is_kept = true;
  visit_lines(text, [&](size_t, std::string_view line) {
    Words words(line);
    const bool is_plot = take_plot(words);
    if (!is_plot && words.take("inspector")) {
      const std::string name = words.name("");
      is_kept = std::none_of(added->inspectors.begin(), added->inspectors.end(),
                             [&](const Inspector& each) { return each.name == name; });
    }
    if (is_plot ? !has_plot(added->plots, read_plot(words).title()) : is_kept) merged.append(line).append("\n");
  });
  return merged.append(more);
}

std::string without_plot(std::string_view text, std::string_view title) {
  if (!parse_inspector_text(text).ok()) return std::string(text);
  std::string rest;
  visit_lines(text, [&](size_t, std::string_view line) {
    if (Words words(line); !take_plot(words) || read_plot(words).title() != title) rest.append(line).append("\n");
  });
  return rest;
}

}  // namespace kymo::analysis
