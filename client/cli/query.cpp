#include "client/cli/query.hpp"

#include <fmt/core.h>

#include "client/analysis/calls/flat_table.hpp"
#include "client/analysis/calls/group_titles.hpp"
#include "client/analysis/cut_window.hpp"
#include "client/analysis/inspectors/inspection.hpp"
#include "client/analysis/reports/machines.hpp"
#include "client/analysis/reports/processes.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/search/pattern.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/idle_threads.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/cli/console.hpp"
#include "client/cli/machine_split.hpp"
#include "client/derive/track_deriver.hpp"
#include "client/formats/open.hpp"

namespace kymo::cli {

namespace {

Result<NameId> event_for(const QueryOptions& options, const Snapshot& snapshot, const Dictionary& dictionary) {
  if (options.gpu) return 0;
  if (!options.samples) return usual_event(snapshot);
  // Traced stacks are listed among the events only where there are no samples.
  for (const auto& track : snapshot.tracks) {
    if (track->kind == TrackKind::traces && options.event == kTracesEvent) return track->event;
  }
  std::string names;
  for (const NameId event : sampled_events(snapshot)) {
    if (!options.event || dictionary.text(event) == *options.event) return event;
    names += (names.empty() ? "" : ", ") + dictionary.text(event);
  }
  // A capture without samples gives an empty answer and not an error: no track has this event.
  if (names.empty() && !options.event) return kNoName;
  return Error{"there are no samples of '" + *options.event + "'" + (names.empty() ? "" : ", only of " + names)};
}

Status narrow_to_state(const QueryOptions& options, Query& query) {
  if (!options.core && !options.cpu_time) return {};
  const std::optional<std::vector<MachineIndex>>& machines = query.scope.machines;
  const MachineIndex machine = machines && machines->size() == 1 ? machines->front() : kNoMachine;
  const std::string name = telling_machine_name(*query.snapshot, machine);
  const std::optional<Precision> precision = precision_of(*query.snapshot, machine);
  // Tasks know their cores themselves.
  const bool has_tasks = advice_on(Topic::tasks, *query.snapshot) == nullptr;
  if (options.is_unknown && !has_tasks) return Error{advice_on(Topic::tasks, *query.snapshot)};
  if (!precision && !options.task)
    return Error{(name.empty() ? options.file : name) + " has no scheduling, so it knows neither cores nor CPU time"};
  if (options.cpu_time && !options.task && precision == Precision::edges)
    return Error{"CPU time is not known: the capture has only the cores at the edges of zones"};
  if (const uint32_t cores = count_cores(*query.snapshot, machine); precision && options.core >= cores)
    return Error{fmt::format("{} has no core {}; its last is {}", name.empty() ? "the capture" : name, *options.core,
                             cores - 1)};
  query.scope.state = query.capture->dictionary.add_name(options.core ? name_of_core(*options.core)
                                                                      : std::string(name_of_state(RunState::running)));
  return {};
}

Status narrow_to_context(const QueryOptions& options, Query& query) {
  const Snapshot& snapshot = *query.snapshot;
  Dictionary& dictionary = query.capture->dictionary;
  Reader reader(*query.capture);
  if (options.area) {
    Result<StateValue> area = find_state(reader, snapshot, *options.area);
    if (!area.ok()) return area.error();
    query.scope.area = *area;
  }
  if (options.is_unknown) narrow_to_unknown(snapshot, dictionary, *options.core, query.scope);
  if (!options.task) return {};
  if (const char* advice = advice_on(Topic::tasks, snapshot)) return Error{advice};
  const std::vector<std::string> names = names_of(snapshot, TrackKind::task);
  if (std::find(names.begin(), names.end(), *options.task) == names.end())
    return Error{"no task is named '" + *options.task + "'; the capture has " + list_names(names)};
  narrow_to_task(snapshot, dictionary, dictionary.add_name(*options.task), query.scope);
  return {};
}

/// Each step's name is looked up among the names that the steps before it leave.
Status add_reshape_steps(const QueryOptions& options, Query& query) {
  Dictionary& dictionary = query.capture->dictionary;
  query.scope.reshaping.dictionary = &dictionary;
  for (const ReshapeOption& option : options.reshaping) {
    ReshapeStep step{option.kind};
    if (option.kind == ReshapeStep::Kind::fold_library) {
      if (!has_library(dictionary, *option.name))
        return Error{"no module, source folder or file is named '" + *option.name +
                     "'; `kymo stats` with --by module or --by file lists them"};
      step.name = dictionary.add_name(*option.name);
    } else if (option.name) {
      Result<NameId> function = query.find_function(*option.name);
      if (!function.ok()) return function.error();
      step.name = *function;
    }
    query.scope.reshaping.steps.push_back(step);
  }
  return {};
}

Result<std::vector<MachineIndex>> chosen_machines(const QueryOptions& options, const Snapshot& snapshot) {
  Result<std::vector<MachineIndex>> machines = find_machines(snapshot, options.machine.value_or(""));
  if (!machines.ok() || !machines->empty() || !options.machine) return machines;
  std::vector<std::string> names;
  names.reserve(snapshot.machines.size());
  for (const MachineIndex machine : snapshot.machines.indices()) names.push_back(machine_name(snapshot, machine));
  return Error{fmt::format("no machine's name matches '{}'; {} has {}", *options.machine, options.file,
                           names.empty() ? "none" : list_names(names))};
}

/// Sets `query.scope` from the options. Returns 0, or a failure's exit status, or kRetryAfterRebuild.
int choose_scope(const QueryOptions& options, const Pattern& pattern, ScopeTracks subject, Query& query) {
  const Snapshot& snapshot = *query.snapshot;
  Result<NameId> event = subject == ScopeTracks::usual ? event_for(options, snapshot, query.capture->dictionary) : 0;
  if (!event.ok()) return query.fail(event.error());
  Result<std::vector<MachineIndex>> machines = chosen_machines(options, snapshot);
  if (!machines.ok()) return query.fail(machines.error());
  query.scope = options.gpu ? Scope::on_gpu(snapshot) : Scope::everything(snapshot, *event);
  if (subject == ScopeTracks::threads || (subject == ScopeTracks::zones && query.scope.tracks.empty()))
    query.scope.tracks = distinct_threads(snapshot);
  if (options.machine) query.scope.machines = *machines;
  if (const Status status = narrow_to_state(options, query); !status.ok()) return query.fail(status.error());
  if (options.within) {
    Reader reader(*query.capture);
    Result<NameId> zone = analysis::find_function(reader, snapshot, *options.within);
    if (!zone.ok()) return query.fail(zone.error());
    query.scope.within = *zone;
  }
  if (options.from) query.scope.range.from = snapshot.begin + *options.from;
  if (options.to) query.scope.range.to = snapshot.begin + *options.to;
  query.scope.range = clipped(query.scope.range, window_of(snapshot));
  std::erase_if(query.scope.tracks, [&](TrackIndex track_index) {
    return !pattern.matches(valid_utf8(name_of(*snapshot.tracks[track_index])));
  });
  if (const Status status = narrow_to_context(options, query); !status.ok()) return query.fail(status.error());
  if (options.process) {
    Result<std::vector<ProcessIndex>> processes = find_processes(snapshot, *options.process);
    if (!processes.ok()) return query.fail(processes.error());
    narrow_to_processes(snapshot, std::move(*processes), query.scope);
  }
  if (options.machine) narrow_to_machines(snapshot, std::move(*machines), query.scope);
  if (!options.where.empty()) {
    Reader reader(*query.capture);
    if (const Status status = check_keys(reader, snapshot, options.where, options.spans); !status.ok())
      return query.fail(status.error());
    query.scope.where.push_back({.conditions = options.where});
  }
  if (options.under) {
    Result<NameId> function = query.find_function(*options.under);
    if (!function.ok()) return query.fail(function.error());
    query.scope.function = *function;
  }
  const Status status = add_reshape_steps(options, query);
  return status.ok() ? 0 : query.fail(status.error());
}

}  // namespace

int with_query(const QueryOptions& options, const std::function<int(Query&)>& run_query, ScopeTracks subject) {
  Result<Pattern> pattern = Pattern::expression(options.thread.value_or(""));
  if (!pattern.ok()) {
    print_error("--thread is not a regular expression: " + pattern.error().message);
    return kWrongUsage;
  }

  if (const Result<Pattern> process = Pattern::expression(options.process.value_or("")); !process.ok()) {
    print_error("--process is not a regular expression: " + process.error().message);
    return kWrongUsage;
  }

  if (const Result<Pattern> machine = Pattern::expression(options.machine.value_or("")); !machine.ok()) {
    print_error("--machine is not a regular expression: " + machine.error().message);
    return kWrongUsage;
  }

  MachineSplit split(options);
  ProgressLine progress;
  const OnProgress on_progress = [&](double done) {
    progress.show(fmt::format("reading: {:.0f}%", 100 * done));
    return true;
  };
  auto capture = open_any(options.file, options.symbols, on_progress);
  for (bool is_rebuilt = false, has_complained = false;; is_rebuilt = true) {
    progress.clear();
    if (!capture.ok()) return fail(capture.error());
    // Inspectors read the whole capture, so the saved ones run only if their states could be needed.
    const bool needs_inspectors =
        options.area || !options.inspectors.empty() || options.wants_states || subject == ScopeTracks::states;
    auto cautions = needs_inspectors ? inspect(**capture, options.inspectors) : std::vector<std::string>();
    if (!cautions.ok()) return fail(cautions.error());
    Query query{{*capture, (*capture)->snapshot(), {}}, is_rebuilt, *cautions};
    int status = choose_scope(options, *pattern, subject, query);
    if (status == 0 && !std::exchange(has_complained, true)) {
      const Snapshot& snapshot = *query.snapshot;
      if (options.process && query.scope.processes->empty()) {
        print_error("no process's command line, title, name or pid matches '" + *options.process +
                    (options.machine ? "' on that machine" : "'"));
      } else if (options.thread && query.scope.tracks.empty() && query.scope.event != kNoName) {
        print_error("no thread's name matches '" + *options.thread + "'");
      }
      if (query.scope.range.from > snapshot.end)
        print_error("--from is after the capture's end, at " + format_time(snapshot.end - snapshot.begin));
    }
    if (status == 0) status = options.per_machine ? split.run(query, run_query) : run_query(query);
    if (status != kRetryAfterRebuild || !query.needs_rebuilding()) return status;
    TrackDeriver deriver({options.symbols});
    capture = rebuild_index(*query.capture, &deriver, on_progress);
  }
}

int Query::fail(const Error& error) const {
  return needs_rebuilding() ? kRetryAfterRebuild : cli::fail(error);
}

Result<NameId> Query::find_function(const std::string& name) const {
  Reader reader(*capture);
  return analysis::find_function(reader, *snapshot, name, scope.event, scope.reshaping, scope.is_gpu);
}

std::vector<std::string> Query::warn(const std::vector<std::string>& more) const {
  std::vector<std::string> warnings = summarize(*capture, *snapshot).warnings;
  warnings.insert(warnings.end(), cautions.begin(), cautions.end());
  warnings.insert(warnings.end(), more.begin(), more.end());
  for (const std::string& warning : warnings) {
    if (printed_warnings == nullptr || printed_warnings->insert(warning).second) print_error("warning: " + warning);
  }
  return warnings;
}

void Query::fold_idle(const QueryOptions& options) {
  if (!options.shows_idle && !options.thread) fold_idle_threads(capture->dictionary, scope);
}

void explain_idle_row() {
  std::fflush(stdout);
  print_error(fmt::format("note: shares leave out {}; --idle shows where those threads waited", kIdleThreadsName));
}

std::string Query::nothing_in(const QueryOptions& options) const {
  const bool is_part = options.from || options.to || options.thread || scope.processes || options.under ||
                       scope.has_gates() || scope.reshaping.drops_stacks();
  if (scope.event == kNoName || (scope.event != 0 && !is_part))
    return "the capture has no samples; record with --sample HZ";
  if (scope.is_gpu && !is_part)
    return "the capture has no GPU zones; record with --gpu, or see <kymo/vulkan.h> and <kymo/opengl.h>";
  return std::string(is_part ? "that part of the capture" : "the capture") + " has no " +
         (scope.event != 0 ? "samples"
          : scope.is_gpu   ? "GPU zones"
                           : "zones");
}

std::string list_names(const std::vector<std::string>& names) {
  constexpr size_t kMostListed = 8;
  std::string text;
  for (size_t index = 0; index < std::min(names.size(), kMostListed); ++index)
    text += (index != 0 ? ", '" : "'") + printable(names[index]) + "'";
  return names.size() > kMostListed ? text + " and " + format_count(names.size() - kMostListed) + " more" : text;
}

OnProgress show_progress(const char* doing) {
  constexpr Nanos kBlink = 200 * kMillisecond;
  return [doing, line = std::make_shared<ProgressLine>(), next = std::make_shared<Nanos>(now() + kBlink)](double done) {
    if (now() < *next) return true;
    *next = now() + kBlink;
    line->show(fmt::format("{}: {:.0f}%", doing, 100 * done));
    return true;
  };
}

}  // namespace kymo::cli
