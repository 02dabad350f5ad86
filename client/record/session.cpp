#include "client/record/session.hpp"

#include <sys/socket.h>

#include <thread>

#include "client/record/ingest.hpp"
#include "client/record/launch/preload.hpp"
#include "client/record/launch/sampler_launch.hpp"
#include "client/record/network/discovery.hpp"
#include "client/record/network/network.hpp"
#include "client/record/observe/watcher.hpp"

namespace kymo::record {
namespace {

SymbolSearchPaths search_paths_for(const Target& target) {
  return {target.symbol_folders, target.pid != 0 ? "/proc/" + std::to_string(target.pid) + "/root" : "",
          std::make_shared<ModuleCopies>()};
}

/// Plans the watcher's work, on the assumption that the program has no server, or none yet.
WatchPlan plan_for(const Target& target, const SymbolSearchPaths& search_paths, bool live) {
  const std::string scheduling = variable_of(target, "KYMO_SCHEDULING");
  WatchPlan plan{target.observe_options,
                 false,
                 target.pid != 0 || variable_of(target, "KYMO_MODE") == "off",
                 scheduling != "off" && scheduling != "cores",
                 target.has_system,
                 live,
                 search_paths,
                 target.traces_locks || target.traces_memory};
  if (!plan.observe_options.has_chosen_charts)
    plan.observe_options.has_chosen_charts =
        read_bits(variable_of(target, "KYMO_CHARTS"), kChartNames, plan.observe_options.charts);
  if (plan.observe_options.rate == 0 && target.samples_by_default) {
    plan.observe_options.rate = ObserveOptions::kUsualRate;
    // A tracing library brings a server but no zones, and waits are most useful beside the CPU time, so sampling stays
    // on.
    plan.samples_only_without_kymo = !plan.ignores_kymo && !target.traces_locks && !target.traces_memory;
  }
  const bool needs_events = plan.has_scheduling || plan.has_system || plan.observe_options.rate != 0;
  if (needs_events && target.address.empty()) plan.refusal = try_perf_events();
  return plan;
}

bool needs_timer(const WatchPlan& plan) {
  return plan.refusal != 0 && plan.observe_options.rate != 0 &&
         (plan.observe_options.counters & bit_of(Counter::cpu_clock)) != 0;
}

}  // namespace

struct Session::Parts {
  Parts(const Target& target, File file, bool live)
      : capture(std::make_shared<Capture>(std::move(file), Store::Access::append)),
        search_paths(search_paths_for(target)),
        ingest(*capture, live, search_paths) {}

  Status add_watcher(const WatchPlan& plan) {
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return system_error("cannot watch the program", errno);
    watcher = std::make_unique<Watcher>(plan, ends[0]);
    network.add_watcher(ends[1], [this] { watcher->note_server(); });
    return {};
  }

  Status launch(const Target& target, const std::vector<std::string>& for_tracing, const Options& options) {
    WatchPlan plan = plan_for(target, search_paths, options.live);
    Target traced = target;
    traced.variables.insert(traced.variables.end(), for_tracing.begin(), for_tracing.end());
    std::vector<std::string> last_variables;
    if (needs_timer(plan)) {
      Result<SamplerLaunch> sampler = prepare_sampler(traced, plan.observe_options.period());
      if (!sampler.ok()) plan.why_no_timer = ", since " + sampler.error().message;
      if (sampler.ok()) std::tie(last_variables, plan.timer_rings) = std::tie(sampler->last_variables, sampler->rings);
    }
    if (Status status = add_watcher(plan); !status.ok()) return status;
    program = std::make_unique<Program>();
    const auto begin = [&](const std::string& launcher) {
      std::vector<std::string> variables = traced.variables;
      const std::string address = launcher + (options.live ? ":25" : ":500");
      const std::string scheduling = !plan.has_scheduling ? "" : plan.refusal == 0 ? "off" : "cores";
      variables.push_back(std::string(kLauncherVariable) + "=" + address);
      if (!scheduling.empty()) variables.push_back("KYMO_SCHEDULING=" + scheduling);
      return program->launch(target.command, target.folder, variables, last_variables, [&](int pid) {
        launch_entry.emplace(pid, address, scheduling);
        watcher->attach(pid, true);
      });
    };
    return network.launch(*program, begin, options.on_change);
  }

  Status join(const Target& target, const Options& options) {
    Result<std::optional<Endpoint>> found = find_endpoint(target);
    if (!found.ok()) return found.error();
    std::optional<Endpoint>& endpoint = *found;
    WatchPlan plan = plan_for(target, search_paths, options.live);
    plan.why_no_timer = ", since only a program that Kymo launches can be given a timer";
    if (endpoint) {
      // The server observes scheduling, since it has the past too. The watcher's stacks are better, but need the same
      // machine.
      endpoint->observe_options = plan.observe_options;
      // Without perf events, only the server can sample running threads.
      const bool server_samples = target.pid == 0 || (plan.refusal != 0 && !target.observe_options.wall);
      endpoint->observe_options.rate = server_samples ? target.observe_options.rate : 0;
      plan.observe_options = {server_samples ? 0 : target.observe_options.rate, target.observe_options.counters, 0,
                              false, target.observe_options.wall};
      plan.has_scheduling = false;
    }
    if (target.pid != 0 && (plan.observe_options.rate != 0 || plan.has_system || !endpoint)) {
      if (Status status = add_watcher(plan); !status.ok()) return status;
      watcher->attach(target.pid, false);
    }
    return endpoint ? network.connect(std::move(*endpoint)) : network.watch();
  }

  std::shared_ptr<Capture> capture;
  SymbolSearchPaths search_paths;
  Ingest ingest;
  Channel channel;
  std::optional<LaunchEntry> launch_entry;
  std::unique_ptr<Program> program;
  std::unique_ptr<Watcher> watcher;
  Network network{channel};
  std::thread ingest_thread;
};

Result<std::unique_ptr<Session>> Session::start(const Target& target, File file, Options options) {
  if (const Status status = check_symbol_folders(target.symbol_folders); !status.ok()) return status.error();
  Result<std::vector<std::string>> for_tracing = variables_for_tracing(target);
  if (!for_tracing.ok()) return for_tracing.error();
  std::unique_ptr<Session> session(new Session);
  session->parts_ = std::make_unique<Parts>(target, std::move(file), options.live);
  Parts& parts = *session->parts_;
  allow_many_descriptors();
  Status status = parts.capture->store.status();
  if (status.ok())
    status = target.command.empty() ? parts.join(target, options) : parts.launch(target, *for_tracing, options);
  if (!status.ok()) return status.error();

  if (parts.watcher != nullptr) parts.watcher->start();
  parts.ingest_thread = std::thread([&parts, on_change = std::move(options.on_change)] {
    parts.ingest.run(parts.channel, [&] {
      if (!parts.capture->store.status().ok()) parts.network.abort();
      on_change();
    });
  });
  return session;
}

Session::~Session() {
  if (!parts_->ingest_thread.joinable()) return;
  note_stop();
  parts_->network.abort();
  parts_->ingest_thread.join();
}

const std::shared_ptr<Capture>& Session::capture() const {
  return parts_->capture;
}

SessionState Session::state() const {
  return parts_->ingest.state();
}

Program* Session::program() const {
  return parts_->program.get();
}

void Session::note_stop() {
  parts_->ingest.note_stop();
}

void Session::finish() {
  note_stop();
  parts_->network.finish();
}

}  // namespace kymo::record
