#include "client/record/session.hpp"

#include <fmt/core.h>
#include <sys/socket.h>

#include <thread>

#include "client/record/ingest.hpp"
#include "client/record/launch/preload.hpp"
#include "client/record/launch/sampler_launch.hpp"
#include "client/record/network/calling_programs.hpp"
#include "client/record/network/discovery.hpp"
#include "client/record/network/network.hpp"
#include "client/record/observe/kernel/perf_events.hpp"
#include "client/record/observe/timers/server_rings.hpp"
#include "client/record/observe/watcher.hpp"
#include "client/record/ssh/remote_owner.hpp"
#include "client/record/tracy_clients.hpp"

namespace kymo::record {
namespace {

SymbolSearchPaths search_paths_for(const Target& target, const std::function<void()>& on_change) {
  const int thread = target.pids.empty() || !target.ssh_host.empty() ? 0 : sources::living_thread_of(target.pids[0]);
  return {target.symbol_folders, thread != 0 ? "/proc/" + std::to_string(thread) + "/root" : "",
          std::make_shared<ModuleCopies>(), DebugDownloads::create(on_change)};
}

/// Plans the watcher's work, on the assumption that the program has no server, or none yet.
WatchPlan plan_for(const Target& target, const SymbolSearchPaths& search_paths, bool live) {
  const std::string scheduling = variable_of(target, "KYMO_SCHEDULING");
  WatchPlan plan{target.observe_options,
                 false,
                 !target.pids.empty() || variable_of(target, "KYMO_MODE") == "off",
                 scheduling != "off" && scheduling != "cores",
                 target.has_system,
                 live,
                 search_paths,
                 target.is_traced(),
                 target.traces_gpu,
                 target.shows_interpreter};
  if (!plan.observe_options.has_chosen_charts)
    plan.observe_options.has_chosen_charts =
        read_bits(variable_of(target, "KYMO_CHARTS"), kChartNames, plan.observe_options.charts);
  if (plan.observe_options.rate == 0 && target.samples_by_default) {
    plan.observe_options.rate = ObserveOptions::kUsualRate;
    // A tracing library brings a server but no zones, and waits are most useful beside the CPU time, so sampling stays
    // on.
    plan.samples_only_without_kymo = !plan.ignores_kymo && !target.is_traced();
  }
  const bool needs_events = plan.has_scheduling || plan.has_system || plan.observe_options.rate != 0;
  if (needs_events) plan.refusal = try_perf_events();
  return plan;
}

/// Gives a launched program the sampler library if that is of use, and returns the variables that it needs for it.
std::vector<std::string> plan_sampler(const Target& target, WatchPlan& plan) {
  using sources::TimerSamples;
  if (plan.observe_options.rate == 0 || (plan.observe_options.counters & bit_of(Counter::cpu_clock)) == 0) return {};
  plan.expects_kymo = links_kymo(file_of_program(target).c_str());
  if (plan.refusal == 0 && plan.expects_kymo && plan.samples_only_without_kymo) return {};
  const TimerSamples samples = plan.refusal != 0              ? TimerSamples::all
                               : sources::may_sample_kernel() ? TimerSamples::none
                                                              : TimerSamples::in_kernel;
  Result<SamplerLaunch> sampler = prepare_sampler(target, plan.observe_options.period(), samples);
  if (!sampler.ok()) {
    plan.why_no_timer = ", since " + sampler.error().message;
    return {};
  }
  plan.timer_rings = sampler->rings;
  return sampler->last_variables;
}

/// Whether the target is one connection, whose failure is the recording's, and whose clock is the capture's.
bool is_one_connection(const Target& target) {
  return !target.ssh_host.empty() ||
         (target.command.empty() && target.listen.empty() &&
          target.pids.size() + target.addresses.size() + target.tracy_addresses.size() == 1);
}

/// What a program that is reached over the network is to observe of itself.
Target for_peers(Target target) {
  if (ObserveOptions& options = target.observe_options; !options.has_chosen_charts)
    options.has_chosen_charts = read_bits(variable_of(target, "KYMO_CHARTS"), kChartNames, options.charts);
  return target;
}

}  // namespace

struct Session::Parts {
  Parts(const Target& target, File file, const Options& options)
      : is_live(options.live),
        on_change(options.on_change),
        capture(std::make_shared<Capture>(std::move(file), Store::Access::append)),
        search_paths(search_paths_for(target, options.on_change)),
        ingest(*capture,
               {.is_live = options.live,
                .is_one_connection = is_one_connection(target),
                .has_own_processes = target.ssh_host.empty() && target.has_processes()},
               search_paths) {}

  Status add_watcher(const WatchPlan& plan) {
    int ends[2] = {-1, -1};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
      return system_error("cannot watch the program", errno);
    watcher = std::make_unique<Watcher>(plan, ends[0]);
    network.add_watcher(
        ends[1], [this] { watcher->note_server(); }, [this] { watcher->stop_with_program(); });
    return {};
  }

  Status launch(const Target& target, const std::vector<std::string>& for_tracing, const Options& options) {
    WatchPlan plan = plan_for(target, search_paths, options.live);
    Target traced = target;
    traced.variables.insert(traced.variables.end(), for_tracing.begin(), for_tracing.end());
    std::ranges::copy(tracy_clients.prepare_launch(target), std::back_inserter(traced.variables));
    plan.on_thread_name = [this](int pid, std::string_view name) { tracy_clients.note_thread(pid, name); };
    const std::vector<std::string> last_variables = plan_sampler(traced, plan);
    if (Status status = add_watcher(plan); !status.ok()) return status;
    program = std::make_unique<Program>();
    const auto begin = [&](const std::string& launcher) {
      std::vector<std::string> variables = traced.variables;
      const std::string address = launcher + (options.live ? ":25" : ":500");
      const std::string scheduling = !plan.has_scheduling ? "" : plan.refusal == 0 ? "off" : "cores";
      variables.push_back(std::string(kLauncherVariable) + "=" + address);
      // The sampler library reports the crash of a traced program, and its handlers are hidden from the program.
      if (target.is_traced() && variable_of(target, "KYMO_OUTPUT").empty() &&
          variable_of(target, "KYMO_CATCH_CRASHES").empty())
        variables.emplace_back("KYMO_CATCH_CRASHES=off");
      // A job's launcher passes this on to the processes that it starts on other machines.
      if (!listening_on.empty()) variables.push_back(fmt::format("{}={}", kRecorderVariable, listening_on));
      if (!scheduling.empty()) variables.push_back("KYMO_SCHEDULING=" + scheduling);
      return program->launch(target.command, target.folder, variables, last_variables, [&](int pid) {
        launch_entry.emplace(kLaunchEntryPrefix + std::to_string(pid),
                             fmt::format("{} {} {}", process_start(pid), address, scheduling));
        watcher->attach({pid}, true);
        tracy_clients.note_launch(pid);
      });
    };
    return network.launch(*program, begin, options.on_change);
  }

  /// Prepares all that does not launch or watch a process here. It comes first, so that an error has started nothing.
  Status add_peers(const Target& target) {
    for (const std::string& address : target.tracy_addresses) {
      if (Status status = tracy_clients.expect_address(target, address); !status.ok()) return status;
    }
    network.add_bridges([this] { return tracy_clients.start_bridges(); });
    if (Status status = connect(target); !status.ok()) return status;
    if (target.listen.empty()) return {};
    Result<std::unique_ptr<CallerPort>> port = CallerPort::open(target);
    if (!port.ok()) return port.error();
    listening_on = (*port)->address;
    network.add([target = for_peers(target),
                 open = std::make_shared<std::unique_ptr<CallerPort>>(std::move(*port))](Connections& connections) {
      return std::make_unique<CallingPrograms>(connections, std::move(*open), target);
    });
    return {};
  }

  Status record_through_ssh(const Target& target) {
    Result<std::unique_ptr<RemoteRecording>> started = RemoteRecording::start(target, is_live, on_change);
    if (!started.ok()) return started.error();
    RemoteRecording* const remote = remotes.emplace_back(std::move(*started)).get();
    if (!target.command.empty()) remote_program = remote;
    network.add([remote](Connections& connections) { return std::make_unique<RemoteOwner>(connections, *remote); });
    return {};
  }

  Status connect(const Target& target) {
    Result<std::vector<Endpoint>> endpoints = find_address_endpoints(for_peers(target));
    if (!endpoints.ok()) return endpoints.error();
    std::erase_if(*endpoints, [&](const Endpoint& each) { return std::ranges::count(target.pids, each.pid) != 0; });
    if (!endpoints->empty()) network.connect(std::move(*endpoints));
    return {};
  }

  Status join(const Target& target, const Options& options) {
    Result<std::vector<Endpoint>> found = find_pid_endpoints(target);
    if (!found.ok()) return found.error();
    std::vector<Endpoint>& endpoints = *found;
    WatchPlan plan = plan_for(target, search_paths, options.live);
    plan.why_no_timer = ", since only a program that Kymo launches can be given a timer";

    for (const Endpoint& endpoint : endpoints) plan.served.insert(endpoint.pid);
    for (Endpoint& each : find_descendant_endpoints(target, plan.served)) endpoints.push_back(std::move(each));
    ProcessTree tree(target.pids);
    tree.find_children();
    const bool has_only_servers = !endpoints.empty() && tree.survivors(1, plan.served).empty();
    // A server observes scheduling, since it has the past too. The watcher's stacks are better, but need the same
    // machine. Without perf events, only the server can sample running threads.
    const bool server_samples = plan.refusal != 0 && !target.observe_options.wall;
    ObserveOptions for_servers = plan.observe_options;
    for_servers.rate = server_samples ? target.observe_options.rate : 0;
    const bool has_scheduling = plan.has_scheduling;
    if (has_only_servers) {
      plan.observe_options = {server_samples ? 0 : target.observe_options.rate, target.observe_options.counters, 0,
                              false, target.observe_options.wall};
      plan.has_scheduling = false;
    } else {
      for_servers.charts = 0;
    }
    const bool samples_clock =
        plan.observe_options.rate != 0 && (plan.observe_options.counters & bit_of(Counter::cpu_clock)) != 0;
    ObserveOptions for_first_servers = for_servers;
    if (samples_clock && !plan.served.empty() && plan.refusal == 0 && !sources::may_sample_kernel()) {
      for_first_servers.rate = plan.observe_options.rate;
      for_first_servers.counters = sources::kSharedKernelSamples;
      plan.timer_rings = rings_of_servers(plan.served);
      if (has_only_servers) plan.why_no_timer.clear();
    }
    for (Endpoint& endpoint : endpoints) endpoint.observe_options = for_first_servers;

    if (plan.observe_options.rate != 0 || plan.has_system || !has_only_servers) {
      if (Status status = add_watcher(plan); !status.ok()) return status;
      watcher->attach(target.pids, false);
      watcher->start();
    }
    plan.has_scheduling = has_scheduling;
    network.connect(std::move(endpoints), [this, target, for_servers, plan]() mutable {
      std::vector<Endpoint> more = find_descendant_endpoints(target, plan.served);
      for (Endpoint& endpoint : more) endpoint.observe_options = for_servers;
      if (watcher == nullptr) watch_new_descendants(target, plan);
      return more;
    });
    return {};
  }

  /// A program whose processes all have servers needs no watcher, until it starts one that has none. A descendant must
  /// be seen without a server twice, so that it has had the time to start one.
  void watch_new_descendants(const Target& target, const WatchPlan& plan) {
    ProcessTree tree(target.pids);
    tree.find_children();
    const std::vector<int> earlier = std::exchange(unserved, tree.survivors(SIZE_MAX, plan.served));
    if (std::ranges::find_first_of(unserved, earlier) == unserved.end() || !add_watcher(plan).ok()) return;
    watcher->attach(target.pids, false);
    watcher->start();
  }

  bool is_live;
  std::function<void()> on_change;
  std::shared_ptr<Capture> capture;
  SymbolSearchPaths search_paths;
  Ingest ingest;
  Channel channel;
  std::string listening_on;
  std::optional<PrivateEntry> launch_entry;
  std::unique_ptr<Program> program;
  std::vector<std::unique_ptr<RemoteRecording>> remotes;
  RemoteRecording* remote_program = nullptr;
  TracyClients tracy_clients;  // outlives the watcher and the network thread, which use it
  std::unique_ptr<Watcher> watcher;
  std::vector<int> unserved;  // at the last search for descendants
  Network network{channel};
  std::atomic<bool> is_abandoned = false;
  std::atomic<bool> was_finished = false;
  std::thread ingest_thread;
};

Result<std::unique_ptr<Session>> Session::start(const Target& target, File file, Options options) {
  if (const Status status = check_symbol_folders(target.symbol_folders); !status.ok()) return status.error();
  const bool is_here = target.ssh_host.empty();
  Result<std::vector<std::string>> for_tracing = variables_for_tracing(is_here ? target : Target());
  if (!for_tracing.ok()) return for_tracing.error();
  std::unique_ptr<Session> session(new Session);
  session->parts_ = std::make_unique<Parts>(target, std::move(file), options);
  Parts& parts = *session->parts_;
  allow_many_descriptors();
  Status status = parts.capture->store.status();
  if (status.ok()) status = is_here ? parts.add_peers(target) : parts.record_through_ssh(target);
  if (status.ok() && is_here && target.has_processes())
    status = target.command.empty() ? parts.join(target, options) : parts.launch(target, *for_tracing, options);
  if (status.ok()) status = parts.network.start();
  if (!status.ok()) return status.error();

  if (parts.program != nullptr) parts.watcher->start();
  parts.ingest_thread = std::thread([&parts, options = std::move(options)] {
    const auto on_change = [&] {
      if (!parts.capture->store.status().ok()) parts.network.abort();
      options.on_change();
    };
    parts.ingest.run(parts.channel, on_change, [&](Capture& capture, const Snapshot& snapshot, Modules& modules) {
      return options.gather_attachments && !parts.is_abandoned ? options.gather_attachments(capture, snapshot, modules)
                                                               : Buffer();
    });
  });
  return session;
}

Session::~Session() {
  if (!parts_->ingest_thread.joinable()) return;
  note_stop();
  parts_->is_abandoned = true;
  parts_->network.abort();
  parts_->ingest_thread.join();
}

const std::shared_ptr<Capture>& Session::capture() const {
  return parts_->capture;
}

SessionState Session::state() const {
  return parts_->ingest.state();
}

const SymbolSearchPaths& Session::search_paths() const {
  return parts_->search_paths;
}

DebugDownloads::State Session::downloads() const {
  return search_paths().downloads != nullptr ? search_paths().downloads->state() : DebugDownloads::State();
}

Program* Session::program() const {
  return parts_->remote_program != nullptr ? parts_->remote_program : parts_->program.get();
}

bool Session::is_logging_in() const {
  return std::ranges::any_of(parts_->remotes, [](const auto& remote) { return remote->is_logging_in(); });
}

std::vector<std::string> Session::survivors() const {
  if (parts_->remote_program != nullptr) return parts_->remote_program->survivors();
  return parts_->program != nullptr ? parts_->watcher->survivors() : std::vector<std::string>();
}

const std::string& Session::listening_on() const {
  return parts_->listening_on;
}

Status Session::add(const Target& target) {
  const SessionState before = state();
  if (before.phase == SessionState::Phase::over) return Error{"the recording has ended"};
  if (!target.ssh_host.empty() && target.command.empty()) return parts_->record_through_ssh(target);
  Result<std::vector<Endpoint>> endpoints = find_address_endpoints(target);
  if (!endpoints.ok()) return endpoints.error();
  for (const ConnectionState& each : before.connections) {
    if (each.phase < ConnectionState::Phase::ended && std::ranges::count(*endpoints, each.title, &Endpoint::title) != 0)
      return Error{each.title + " is being recorded already"};
  }
  return parts_->connect(target);
}

void Session::drop(uint32_t source) {
  parts_->network.drop(source);
}

void Session::set_parameter(const Stream& stream, std::string_view name, int64_t value) {
  for (const auto& remote : parts_->remotes) {
    if (stream.source.is_relayed) remote->set_parameter(stream, name, value);
  }
  Buffer chunk;
  put_chunk(chunk, ChunkKind::parameter, [&](Buffer& body) { ParameterRecord{name, value}.write(body); });
  // A connected stream's space of pids is its source's number. The times of any other have a constant offset.
  const Nanos offset = parts_->capture->dictionary.clocks.fit_of(stream.source.machine).offset;
  if (!stream.source.is_relayed) parts_->network.send(stream.source.pid_space, stream.start - offset, std::move(chunk));
}

void Session::note_stop() {
  parts_->ingest.note_stop();
  for (const auto& remote : parts_->remotes) remote->note_stop();
}

void Session::finish() {
  note_stop();
  // A second call says that the user will not wait for a slow connection.
  if (parts_->was_finished.exchange(true)) {
    for (const auto& remote : parts_->remotes) remote->give_up_soon();
  }
  parts_->network.finish();
}

}  // namespace kymo::record
