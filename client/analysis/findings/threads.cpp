// The checks on whole threads: imbalance in a pool, and threads that were starved of a core.
#include <fmt/core.h>

#include <cctype>
#include <map>
#include <set>

#include "client/analysis/cut_window.hpp"
#include "client/analysis/findings/check.hpp"
#include "client/analysis/reports/summary.hpp"
#include "client/analysis/units.hpp"
#include "client/analysis/waits/scheduling.hpp"
#include "client/analysis/zones/statistics.hpp"
#include "client/capture/model/process_labels.hpp"
#include "client/capture/model/text.hpp"
#include "client/capture/model/thread_lives.hpp"

namespace kymo::analysis::checks {
namespace {

constexpr Nanos kLeastThreadTime = 200 * kMillisecond;  // of a starved thread's waits, or of a straggler's work

constexpr double kLeastStarvedShare = 0.3;  // of the thread's observed life
constexpr double kLeastStarvedToRunning = 0.5;
constexpr double kOwnCoresShare = 0.75;  // with so much of the cores' time, the program has starved itself
/// Where other programs had the cores, only a thread that nearly always wants one counts as starved.
constexpr double kLeastWantedShare = 0.9;

constexpr double kLeastImbalance = 1.5;       // the busiest thread against the pool's mean
constexpr double kLeastStragglerShare = 0.3;  // of its life; a pool that is less busy is only underused
constexpr double kLatestPoolStart = 0.2;      // a member starts within this share of the busiest thread's life

struct ThreadTimes {
  TrackIndex track = kNoTrack;
  Range life;
  Scheduling states;

  [[nodiscard]] double observed() const { return to_double(states.wall - states.unknown); }
  /// The time on a core, and in the queue for one.
  [[nodiscard]] double wanted() const { return to_double(states.running) + to_double(states.runnable); }
};

/// "worker 12" and "worker 3" both become "worker #".
std::string pool_name_of(std::string_view thread) {
  std::string name;
  for (const char letter : thread) {
    const bool is_digit = std::isdigit(static_cast<unsigned char>(letter)) != 0;
    if (!is_digit || !name.ends_with('#')) name += is_digit ? '#' : letter;
  }
  return name;
}

void check_pool(Context& context, const std::string& name, std::vector<const ThreadTimes*> pool, size_t least_members) {
  keep_top(pool, SIZE_MAX, [](const ThreadTimes* each) { return each->states.running; });
  const ThreadTimes& busiest = *pool[0];
  const Range span = busiest.life;
  const double length = to_double(span.to - span.from);
  std::erase_if(pool, [&](const ThreadTimes* each) {
    return each->life.to <= span.from || to_double(each->life.from - span.from) > kLatestPoolStart * length;
  });
  if (pool.size() < least_members || busiest.states.running < kLeastThreadTime) return;

  // Threads that all want to run are balanced, whatever share of the cores each is given.
  double mean_running = 0;
  double mean_wanted = 0;
  for (const ThreadTimes* each : pool) {
    mean_running += to_double(each->states.running) / to_double(pool.size());
    mean_wanted += each->wanted() / to_double(pool.size());
  }
  const double running = to_double(busiest.states.running);
  if (busiest.wanted() < kLeastStragglerShare * length || running < kLeastImbalance * mean_running ||
      busiest.wanted() < kLeastImbalance * mean_wanted)
    return;

  const double weight = context.share_of(running - mean_running);
  Finding finding{.kind = FindingKind::imbalance, .name = name, .is_severe = weight >= kSevereShare, .weight = weight};
  finding.title = fmt::format("{} does {:.1f} times its share of the work of {} threads",
                              context.thread_name(busiest.track), running / mean_running, format_count(pool.size()));
  finding.evidence = {
      fmt::format("It ran for {} of {}. The mean of the pool {} is {}, and the least is {}.",
                  format_time(busiest.states.running), format_time(span.to - span.from), in_quotes(name),
                  format_time(rounded(mean_running)), format_time(pool.back()->states.running)),
      fmt::format("An even split would take {} off that thread.", format_time(rounded(running - mean_running)))};
  finding.places = {{"The busiest thread", span, busiest.track}};
  if (const Track& track = context.track(busiest.track); track.kind == TrackKind::zones) {
    std::vector<NameRow> rows = statistics(context.reader, context.snapshot, {context.scope.range, {busiest.track}});
    keep_top(rows, 1, [](const NameRow& row) { return row.self; });
    for (const NameRow& row : rows) {
      finding.evidence.push_back(fmt::format("Its zone with the most self time is {}, with {} in {}.",
                                             in_quotes(context.text(row.name)), format_time(row.self),
                                             count_of(row.count(), "call")));
      if (const auto zone = find_by_length(context.reader, track, row.name, row.max, span.from))
        finding.places.insert(finding.places.begin(), context.place_of("Its longest call", busiest.track, *zone));
    }
  }
  finding.numbers = {
      {"threads", std::ssize(pool)}, {"max_ns", busiest.states.running}, {"mean_ns", rounded(mean_running)}};
  finding.texts = {{"thread", analysis::name_of(context.track(busiest.track))}};
  context.result.list.push_back(std::move(finding));
}

void check_pools(Context& context, const std::vector<ThreadTimes>& threads) {
  struct Pool {
    std::vector<const ThreadTimes*> members;
    bool is_unnamed = false;
  };
  std::map<std::pair<ProcessIndex, std::string>, Pool> pools;
  for (const ThreadTimes& each : threads) {
    const Track& track = context.track(each.track);
    if (track.process == kNoProcess || each.observed() < 0.9 * to_double(each.states.wall)) continue;
    // A thread without a name of its own has its process's. Such threads may well have different jobs.
    const Process& process = context.snapshot.processes[track.process];
    const bool is_unnamed = track.name.empty() || track.name == process.name;
    if (is_unnamed && track.system_id == process.pid) continue;
    Pool& pool = pools[{track.process, pool_name_of(analysis::name_of(track))}];
    pool.members.push_back(&each);
    pool.is_unnamed |= is_unnamed;
  }
  bool has_pool = false;
  for (const auto& [key, pool] : pools) {
    const size_t least_members = pool.is_unnamed ? 3 : 2;
    has_pool |= pool.members.size() >= least_members;
    check_pool(context, key.second, pool.members, least_members);
  }
  if (!has_pool) context.skip(FindingKind::imbalance, "no threads of one process are named alike");
}

std::optional<FindingPlace> longest_starvation(Context& context, const ThreadTimes& thread) {
  const TrackIndex schedule = context.track(thread.track).schedule;
  std::vector<NameRow> rows = statistics(context.reader, context.snapshot, {context.scope.range, {schedule}});
  std::erase_if(rows, [&](const NameRow& row) { return !is_runnable(context.dictionary.name(row.name).state); });
  keep_top(rows, 1, [](const NameRow& row) { return row.max; });
  if (rows.empty()) return std::nullopt;
  const auto zone =
      find_by_length(context.reader, context.track(schedule), rows[0].name, rows[0].max, thread.life.from);
  if (!zone) return std::nullopt;
  return FindingPlace{"The longest wait", {zone->begin, zone->end}, thread.track, schedule, zone};
}

/// " on box" if the capture has several machines, and otherwise empty.
std::string place_of_thread(const Context& context, TrackIndex thread) {
  return printable(on_machine(context.snapshot, machine_of(context.snapshot, context.track(thread))));
}

/// The share of the time on the starved threads' cores that went to the program, including its threads outside the
/// scope.
double own_share_of_cores(Context& context, const std::string& machine, const std::set<uint32_t>& cores, Range span) {
  double used = 0;
  for (const TrackIndex thread : distinct_threads(context.snapshot)) {
    const Track& track = context.track(thread);
    if (track.is_of_handlers || is_foreign(context.snapshot, track) || place_of_thread(context, thread) != machine ||
        !context.go_on(1))
      continue;
    for (const auto& [core, time] : states_of(context.reader, context.snapshot, thread, span).cores)
      used += cores.contains(core) ? to_double(time) : 0;
  }
  return std::min(used / to_double(std::max<size_t>(cores.size(), 1)) / to_double(span.to - span.from), 1.0);
}

/// The threads are all of one machine, which `place_of_thread` has named.
void check_starvation(Context& context, const std::string& machine, std::vector<ThreadTimes> starved) {
  std::erase_if(starved, [](const ThreadTimes& each) {
    const double runnable = to_double(each.states.runnable);
    return runnable < kLeastThreadTime || runnable < kLeastStarvedShare * each.observed() ||
           runnable < kLeastStarvedToRunning * to_double(each.states.running);
  });
  if (starved.empty()) return;
  keep_top(starved, SIZE_MAX, [](const ThreadTimes& each) { return each.states.runnable; });
  std::set<uint32_t> cores;
  for (const ThreadTimes& each : starved) {
    for (const auto& [core, time] : each.states.cores) cores.insert(core);
  }
  const double own_share = own_share_of_cores(context, machine, cores, starved[0].life);
  const bool is_own = own_share >= kOwnCoresShare;
  const std::string busy_machine = fmt::format(
      "The machine was busy, so wall times are inflated: {} waited for a core for {} of its time.",
      context.thread_name(starved[0].track), percent(to_double(starved[0].states.runnable) / starved[0].observed()));
  std::erase_if(
      starved, [&](const ThreadTimes& each) { return !is_own && each.wanted() < kLeastWantedShare * each.observed(); });
  if (starved.empty()) return context.result.notes.push_back(busy_machine);

  const ThreadTimes& worst = starved[0];
  Scheduling all;
  for (const ThreadTimes& each : starved) all.merge(each.states);
  const double share = to_double(all.runnable) / to_double(all.wall - all.unknown);
  Finding finding{.kind = FindingKind::starvation,
                  .name = analysis::name_of(context.track(worst.track)),
                  .is_severe = is_own && context.share_of(to_double(worst.states.runnable)) >= kSevereShare,
                  .weight = share};
  finding.title =
      fmt::format("{}{}: {} waited for a core for {} of the time",
                  is_own            ? "More busy threads than cores"
                  : machine.empty() ? "The machine was busy"
                                    : "The cores were busy",
                  machine, starved.size() == 1 ? context.thread_name(worst.track) : count_of(starved.size(), "thread"),
                  percent(share));
  finding.evidence = {
      fmt::format("{} could run but had no core for {}, and ran for {}.", context.thread_name(worst.track),
                  format_time(worst.states.runnable), format_time(worst.states.running)),
      fmt::format("Meanwhile the program itself used {} of the {} that it ran on.", percent(own_share),
                  count_of(cores.size(), "core"))};
  if (!is_own)
    finding.evidence.emplace_back("So other programs or a CPU quota held it back, and its wall times are inflated.");
  if (std::optional<FindingPlace> place = longest_starvation(context, worst))
    finding.places.push_back(std::move(*place));
  finding.numbers = {{"threads", std::ssize(starved)}, {"runnable_ns", all.runnable}, {"running_ns", all.running}};
  finding.texts = {{"cause", is_own ? "program" : "machine"}};
  context.result.list.push_back(std::move(finding));
}

}  // namespace

void check_threads(Context& context) {
  const auto skip_both = [&](const char* reason) {
    for (const FindingKind kind : {FindingKind::imbalance, FindingKind::starvation}) context.skip(kind, reason);
  };
  if (context.scope.function || context.scope.task || context.scope.area || !context.scope.where.empty())
    return skip_both("they are about whole threads, and not a zone, task or state");

  std::vector<ThreadTimes> threads;
  double done = 0;
  for (const TrackIndex thread : context.threads) {
    if (!context.go_on(done++ / to_double(context.threads.size()))) return;
    const ThreadLife& life = life_of(context.snapshot, thread);
    ThreadTimes times{thread, clipped({life.begin, life.end}, context.range),
                      states_of(context.reader, context.snapshot, thread, context.scope.range)};
    if (times.states.has_times() && times.life.from < times.life.to) threads.push_back(std::move(times));
  }
  if (threads.empty()) return skip_both("the threads' scheduling was not recorded");
  check_pools(context, threads);
  std::map<std::string, std::vector<ThreadTimes>> by_machine;
  for (ThreadTimes& each : threads) by_machine[place_of_thread(context, each.track)].push_back(std::move(each));
  for (auto& [machine, own] : by_machine) check_starvation(context, machine, std::move(own));
}

}  // namespace kymo::analysis::checks
