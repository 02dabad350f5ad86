// Imports BTF, the Best Trace Format. A BTF task becomes a thread whose zones are its runnables, and a core becomes a
// thread whose zones are its tasks.
#include <fmt/core.h>
#include <strings.h>

#include <algorithm>
#include <cstring>
#include <map>

#include "client/formats/importers.hpp"
#include "client/formats/streams/decimal.hpp"
#include "client/formats/streams/escapes.hpp"

namespace kymo::formats {
namespace {

constexpr size_t kMostEntities = 200'000;
constexpr size_t kLongestEntity = 1024;

std::string_view without_padding(std::string_view text, std::string_view padding = " \t\"") {
  text.remove_prefix(std::min(text.find_first_not_of(padding), text.size()));
  return text.substr(0, text.find_last_not_of(padding) + 1);
}

/// Takes the text up to one of the separators off the line.
std::string_view take_field(std::string_view& line, std::string_view separators = ",") {
  const size_t end = std::min(line.find_first_of(separators), line.size());
  const std::string_view field = without_padding(line.substr(0, end));
  line.remove_prefix(std::min(end + 1, line.size()));
  return field;
}

bool is_word(std::string_view text, std::string_view word) {
  return text.size() == word.size() && strncasecmp(text.data(), word.data(), word.size()) == 0;
}

struct Event {
  explicit Event(std::string_view line) {
    for (std::string_view* field : {&digits, &source, &source_instance, &type, &target, &instance, &action})
      *field = take_field(line);
    note = without_padding(line, " \t\",");
  }

  std::string_view digits, source, source_instance, type, target, instance, action, note;
  Nanos time = 0;
};

/// The state that an action puts a task in, and whether it then has its core.
struct Transition {
  std::string_view action;
  std::string_view state;
  bool has_core;
};
constexpr Transition kTransitions[] = {
    {"activate", "active", false}, {"start", "running", true},  {"resume", "running", true},
    {"run", "running", true},      {"poll", "polling", true},   {"poll_parking", "polling", true},
    {"preempt", "ready", false},   {"release", "ready", false}, {"release_parking", "ready", false},
    {"wait", "waiting", false},    {"park", "parking", false},  {"terminate", "terminated", false}};

class BtfReader {
 public:
  explicit BtfReader(Builder& builder) : builder_(builder) {}

  Status read(Input& input) {
    while (const std::optional<std::string_view> whole = input.next_line()) {
      builder_.position = {"line", input.line()};
      const std::string_view line = without_padding(*whole, " \t\",");
      if (line.starts_with('#')) take_parameter(without_padding(whole->substr(whole->find('#') + 1)));
      if (!line.empty() && !line.starts_with('#')) take_event(Event(line));
      if (entities_.size() + types_.size() + names_.size() > kMostEntities)
        fault_ = "it goes past the limit of 200,000 entities";
      if (!fault_.empty()) return Error{fmt::format("line {}: {}", input.line(), fault_)};
      if (!builder_.status().ok()) break;
    }
    for (auto& [name, entity] : entities_) {
      if (entity.core) builder_.cut(*entity.core, latest_);
    }
    return builder_.is_empty() && !first_skip_.empty() ? Error{first_skip_} : Status();
  }

 private:
  struct Runnable {
    Builder::Name name;
    size_t instance;  // the instance's number, or else the hash of its text
  };
  struct Entity {
    // What the entity was in the capture, from an "# entity" comment in Kymo's own exports. Otherwise empty.
    std::string kind;
    Builder::Name name = Builder::Name::none;
    std::optional<Builder::Thread> thread;
    // The following are for tasks.
    std::vector<Runnable> open;
    Nanos span_begin = 0;
    std::optional<Builder::Thread> core;
    bool is_alive = false;
  };
  using Table = std::map<std::string, std::string, std::less<>>;

  void skip(std::string_view why) {
    builder_.report(why);
    if (first_skip_.empty())
      first_skip_ = fmt::format("it has no event that can be read; at line {}, {}", builder_.position.number, why);
  }

  [[nodiscard]] std::string text_of(std::string_view field) const {
    return is_own_ ? unescaped(field) : std::string(field);
  }

  Entity& entity(std::string_view name) {
    // The hash keeps long names apart.
    if (name.size() > kLongestEntity) return entities_[std::to_string(std::hash<std::string_view>()(name))];
    const auto found = entities_.find(name);
    return found != entities_.end() ? found->second : entities_[std::string(name)];
  }

  Builder::Thread thread_of(std::string_view name) {
    std::optional<Builder::Thread>& thread = entity(name).thread;
    if (!thread) builder_.name_thread(*(thread = builder_.thread({}, name)), name);
    return *thread;
  }

  void take_parameter(std::string_view line) {
    const std::string_view key = take_field(line, " \t");
    if (key.starts_with('-') && table_ != nullptr)
      (*table_)[std::string(key.substr(1, kLongestEntity))] = without_padding(line).substr(0, kLongestEntity);
    if (key.starts_with('-')) return;
    table_ = is_word(key, "entityType") ? &types_ : is_word(key, "entityTable") ? &names_ : nullptr;
    if (is_word(key, "creator")) is_own_ = line.starts_with("Kymo ");
    if (is_word(key, "timeScale")) take_scale(take_field(line));
    if (is_word(key, "creationDate")) take_date(std::string(take_field(line)));
    if (key == "entity" && is_own_) take_declaration(line);
  }

  void take_scale(std::string_view unit) {
    constexpr std::pair<std::string_view, int> kScales[] = {{"ps", -3}, {"ns", 0}, {"us", 3},
                                                            {"µs", 3},  {"ms", 6}, {"s", 9}};
    const auto* found = std::find_if(std::begin(kScales), std::end(kScales),
                                     [&](const auto& each) { return is_word(unit, each.first); });
    if (found == std::end(kScales)) fault_ = "the time scale is none of ps, ns, us, ms and s";
    if (found != std::end(kScales)) shift_ = found->second;
  }

  void take_date(const std::string& text) {
    tm parts{};
    const char* rest = strptime(text.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
    if (rest == nullptr) return;
    const std::string_view fraction(rest, std::strspn(rest, ".0123456789"));
    tm zone{};
    strptime(rest + fraction.size(), "%z", &zone);
    if (const time_t seconds = timegm(&parts) - zone.tm_gmtoff; seconds > 0 && seconds < kLatestTime / kSecond)
      builder_.set_origin(seconds * kSecond + (fraction.starts_with('.') ? read_decimal(fraction, 9).value_or(0) : 0));
  }

  void take_declaration(std::string_view line) {
    Entity& declared = entity(take_field(line));
    declared.kind = take_field(line).substr(0, kLongestEntity);
    const std::string_view pid = take_field(line);
    declared.thread = builder_.thread(pid, take_field(line));
    builder_.name_process(*declared.thread, text_of(take_field(line)));
    const std::string name = text_of(take_field(line));
    if (declared.kind == "zone") builder_.name_thread(*declared.thread, name);
    declared.name = builder_.counter_name(name, text_of(take_field(line)));
  }

  void take_event(Event event) {
    if (event.action.empty()) return skip("a line with fewer than 7 fields was skipped");
    // A comma in the time moves every field, so that names stand where the instances should.
    const auto is_instance = [](std::string_view text) { return text.empty() || read_whole(text); };
    if (!is_instance(event.source_instance) && !is_instance(event.instance))
      return skip("a line whose instances are no numbers was skipped; a comma in its time would make it ambiguous");
    if (!shift_) builder_.report("the header has no #timeScale, so times are read as nanoseconds");
    shift_ = shift_.value_or(0);
    const std::optional<Nanos> time = read_decimal(event.digits, *shift_);
    if (!time || !is_time(*time)) return skip("a line whose time is no number or out of range was skipped");
    builder_.reach(event.time = *time);
    latest_ = std::max(latest_, *time);
    // In numeric mode, the header's tables have the names.
    if (const auto type = types_.find(event.type); type != types_.end()) {
      event.type = type->second;
      for (std::string_view* field : {&event.source, &event.target}) {
        if (const auto name = names_.find(*field); name != names_.end()) *field = name->second;
      }
    }
    if (event.type == "R") return take_runnable(event);
    if (event.type == "T" || event.type == "I" || event.type == "ISR") return take_task(event);
    if (event.type == "SIG" && event.action == "write") return take_signal(event);
    if (event.type == "STI" && is_own_) return take_own_stimulus(event);
    take_other(event);
  }

  void take_other(const Event& event) {
    builder_.instant(thread_of(event.source), event.time,
                     fmt::format("{} {}{}{}", event.action, event.target, event.note.empty() ? "" : ": ", event.note));
  }

  void take_task(const Event& event) {
    Entity& task = entity(event.target);
    if (!task.kind.empty()) return;
    const auto* change = std::find_if(std::begin(kTransitions), std::end(kTransitions),
                                      [&](const Transition& each) { return each.action == event.action; });
    // A task may be activated again before it has ended.
    if (change == std::end(kTransitions) || (event.action == "activate" && task.is_alive)) return take_other(event);
    task.is_alive = event.action != "terminate";
    const Builder::Name name = builder_.name(event.target);
    builder_.state(thread_of(event.target), name, event.time, builder_.name(change->state));
    const std::optional core = change->has_core ? std::optional(thread_of(event.source)) : std::nullopt;
    if (core == task.core) return;
    if (task.core) builder_.end(*task.core, name, event.time);
    if (core) builder_.begin(*core, name, event.time);
    task.core = core;
  }

  /// A zone lasts from start to terminate, as that of a preempted thread does.
  void take_runnable(const Event& event) {
    constexpr ptrdiff_t kFarthest = 1024;
    const Builder::Thread thread = thread_of(event.source);
    Entity& task = entity(event.source);
    const Runnable runnable{
        builder_.name(text_of(event.target)),
        static_cast<size_t>(read_whole(event.instance).value_or(std::hash<std::string_view>()(event.instance)))};
    const bool is_cut = is_own_ && event.note == "unfinished";
    const bool ends = is_cut || event.action == "terminate";
    if (task.kind == "span") {
      if (ends) builder_.span(thread, runnable.name, task.span_begin, is_cut ? kEndOfTime : event.time);
      task.span_begin = event.time;
      return;
    }
    if (event.action != "start") {
      const auto last = task.open.rbegin() + std::min(kFarthest, std::ssize(task.open));
      const auto found = std::find_if(task.open.rbegin(), last, [&](const Runnable& each) {
        return each.name == runnable.name && each.instance == runnable.instance;
      });
      if (found != last) return ends ? end_runnable(task, found - task.open.rbegin(), event.time, is_cut) : void();
      if (event.action != "resume") return skip("an event of a runnable that has not started was skipped");
      builder_.report("a runnable that started before the trace counts from where it resumes");
    }
    if (task.open.size() == kMaxDepth) return skip("a runnable that is nested too deep was skipped");
    task.open.push_back(runnable);
    builder_.begin(thread, runnable.name, event.time);
  }

  void end_runnable(Entity& task, ptrdiff_t inner_count, Nanos time, bool is_cut) {
    if (inner_count != 0) builder_.report("a runnable was ended with the one that called it");
    for (; inner_count >= 0; --inner_count, task.open.pop_back())
      is_cut ? builder_.cut(*task.thread, time) : builder_.end(*task.thread, Builder::Name::none, time);
  }

  void take_signal(const Event& event) {
    const Entity& signal = entity(event.target);
    const Builder::Thread thread = signal.kind.empty() ? thread_of(event.source) : *signal.thread;
    const Builder::Name name = signal.kind.empty() ? builder_.name(event.target) : signal.name;
    if (event.note.empty() && signal.kind.empty()) return take_other(event);
    const std::string text = text_of(event.note);
    if (signal.kind != "state") {
      if (const std::optional<int64_t> whole = read_integer(text))
        return builder_.counter(thread, name, event.time, *whole);
      std::optional<double> real = read_real(text);
      // A counter that Kymo exported may be infinite.
      if (!real && !signal.kind.empty()) real = read_non_finite(text);
      if (real) return builder_.counter(thread, name, event.time, *real);
      if (!signal.kind.empty()) return skip("a counter's value that is no number was skipped");
    }
    builder_.state(thread, name, event.time, builder_.name(text));
  }

  /// Handles a stimulus in Kymo's own export. Undeclared stimuli only activate a task, and are ignored.
  void take_own_stimulus(const Event& event) {
    const Entity& stimulus = entity(event.target);
    if (stimulus.kind == "frame") builder_.frame(*stimulus.thread, stimulus.name, event.time);
    if (stimulus.kind == "message") builder_.instant(*stimulus.thread, event.time, text_of(event.note));
    if (stimulus.kind == "bookmark") builder_.bookmark(event.time, text_of(event.note));
  }

  Builder& builder_;
  std::map<std::string, Entity, std::less<>> entities_;
  Table types_;
  Table names_;
  Table* table_ = nullptr;    // the table that the header is listing
  std::optional<int> shift_;  // of the decimal point, to nanoseconds
  bool is_own_ = false;
  Nanos latest_ = kStartOfTime;
  std::string fault_;
  std::string first_skip_;
};

}  // namespace

bool looks_like_btf(std::string_view head) {
  while (!head.empty()) {
    const std::string_view line = take_field(head, "\r\n");
    if (std::string_view rest = line; is_word(take_field(rest, " \t"), "#timeScale")) return true;
    if (line.empty() || line.starts_with('#')) continue;
    const Event event(line);
    const bool is_type = !event.type.empty() && std::all_of(event.type.begin(), event.type.end(), [](char letter) {
      return (letter >= 'A' && letter <= 'Z') || (letter >= '0' && letter <= '9');
    });
    return read_decimal(event.digits) && read_decimal(event.source_instance) && is_type && !event.action.empty();
  }
  return false;
}

Status import_btf(Input& input, Builder& builder) {
  return BtfReader(builder).read(input);
}

}  // namespace kymo::formats
