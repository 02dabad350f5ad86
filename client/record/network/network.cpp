#include "client/record/network/network.hpp"

#include <unistd.h>

#include <algorithm>
#include <mutex>
#include <thread>

#include "client/record/launch/launched_processes.hpp"
#include "client/record/network/joined_programs.hpp"

namespace kymo::record {
namespace {

constexpr Nanos kFinishTimeout = 2 * kSecond;

/// A bridge words its own refusal, and closes without a word if there turns out to be nothing to record.
class BridgeOwner final : public ConnectionOwner {
 public:
  using ConnectionOwner::ConnectionOwner;

  void note_loss(Connection& connection, const std::string& /*cause*/) override { connections.close(connection); }
  void note_closing(Connection& connection, const std::string& cause) override {
    connections.deliver({.kind = IngestMessage::Kind::closed,
                         .connection = connection.id,
                         .error = cause,
                         .source = connection.source});
  }
};

}  // namespace

class Network::Loop {
 public:
  enum class LoopCommand { run, finish, abort, quit };

  explicit Loop(Channel& channel) : channel_(channel) {}

  ~Loop() {
    if (thread_.joinable()) {
      post(LoopCommand::quit);
      thread_.join();
    }
    if (watcher_socket_ >= 0) close(watcher_socket_);
    if (loop_.data == nullptr) return;
    uv_walk(
        &loop_,
        [](uv_handle_t* handle, void*) {
          if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
        },
        nullptr);
    uv_run(&loop_, UV_RUN_DEFAULT);
    uv_loop_close(&loop_);
  }

  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  void add_watcher(int socket, std::function<void()> on_server, std::function<void()> on_idle) {
    on_idle_ = std::move(on_idle);
    watcher_socket_ = socket;
    on_server_ = std::move(on_server);
    if (is_running_) connect_watcher();
  }

  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit) {
    if (Status status = initialize(); !status.ok()) return status;
    program_ = &program;
    auto launched = std::make_unique<LaunchedProcesses>(connections_, program, on_server_, std::move(on_exit));
    Result<std::string> launcher = launched->open();
    owners_.push_back(std::move(launched));
    return launcher.ok() ? begin(*launcher) : launcher.error();
  }

  Status start() {
    if (Status status = initialize(); !status.ok()) return status;
    thread_ = std::thread([this] {
      sigset_t signals;
      sigemptyset(&signals);
      sigaddset(&signals, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &signals, nullptr);
      is_running_ = true;
      if (watcher_socket_ >= 0) connect_watcher();
      if (find_bridges) connect_bridges();
      run_tasks();
      uv_run(&loop_, UV_RUN_DEFAULT);
    });
    return {};
  }

  void add(MakeOwner make_owner) {
    post_task([this, make_owner = std::move(make_owner)] {
      if (!done_ && !connections_.is_finishing) owners_.emplace_back(make_owner(connections_))->start();
    });
  }

  void drop(uint32_t source) {
    post_task([this, source] {
      if (done_ || source == 0 || !connections_.dropped.insert(source).second) return;
      connections_.set_phase(source, ConnectionState::Phase::ended);
      for (Connection& connection : connections_.all) {
        if (connection.source == source && connection.connected) connection.ask_to_finish();
      }
      for (const auto& owner : owners_) owner->drop(source);
      drop_timer_->start(kFinishTimeout);
    });
  }

  void send(uint32_t source, Nanos start, Buffer chunk) {
    post_task([this, source, start, message = std::make_shared<Buffer>(std::move(chunk))] {
      for (Connection& connection : connections_.all) {
        const bool is_it = source != 0 ? connection.source == source : connection.parser.start() == start;
        if (is_it && connection.parser.has_begun() && !connection.closing && connection.origin != &watcher_)
          connection.send_message(*message);
      }
    });
  }

  std::function<Bridges()> find_bridges;

  void post(LoopCommand command) {
    for (LoopCommand before = command_; before < command && !command_.compare_exchange_weak(before, command);) {
    }
    if (loop_.data != nullptr) uv_async_send(&wakeup_);
  }

 private:
  Status initialize() {
    if (loop_.data != nullptr) return {};
    if (const int error = uv_loop_init(&loop_)) return system_error("cannot start the network thread", -error);
    loop_.data = this;
    timeout_timer_.emplace(loop_, [this] { handle_timeout(); });
    drop_timer_.emplace(loop_, [this] { close_dropped(); });
    bridge_timer_.emplace(loop_, [this] { connect_bridges(); });
    uv_async_init(&loop_, &wakeup_,
                  [](uv_async_t* handle) { static_cast<Loop*>(handle->loop->data)->handle_wakeup(); });
    channel_.on_room = [this] { uv_async_send(&wakeup_); };
    connections_.on_end = [this] { end_if_idle(); };
    connections_.on_data = [this] {
      if (connections_.is_finishing) timeout_timer_->start(kFinishTimeout);
    };
    return {};
  }

  void post_task(std::function<void()> task) {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    post(LoopCommand::run);
  }

  /// The recording cannot end between two tasks, since the second may bring its next connection.
  void run_tasks() {
    std::unique_lock lock(mutex_);
    const std::vector<std::function<void()>> tasks = std::exchange(tasks_, {});
    lock.unlock();
    if (tasks.empty()) return;
    is_in_tasks_ = true;
    for (const auto& task : tasks) task();
    is_in_tasks_ = false;
    end_if_idle();
  }

  void connect_socket(ConnectionOwner& owner, int socket, uint32_t source = 0) {
    Connection& connection = connections_.add(owner);
    connection.source = source;
    uv_pipe_init(&loop_, &connection.socket.pipe, 0);
    uv_pipe_open(&connection.socket.pipe, socket);
    connections_.begin_reading(connection);
  }

  void connect_watcher() { connect_socket(watcher_, std::exchange(watcher_socket_, -1)); }

  void connect_bridges() {
    constexpr Nanos kSearchInterval = 25 * kMillisecond;
    if (done_ || connections_.is_finishing) return;
    for (const auto& [socket, address] : find_bridges())
      address.empty() ? connect_socket(bridges_, socket)
                      : connect_socket(peer_bridges_, socket, connections_.new_source(address));
    if (program_ != nullptr) bridge_timer_->start(kSearchInterval);
  }

  void handle_wakeup() {
    connections_.flush();
    const LoopCommand command = command_;
    if (command == LoopCommand::quit) return uv_stop(&loop_);
    run_tasks();
    if (command == LoopCommand::abort) return close_all();
    if (command != LoopCommand::finish || std::exchange(connections_.is_finishing, true)) return;
    for (const auto& owner : owners_) owner->finish();
    for (Connection& connection : connections_.all) connection.ask_to_finish();
    timeout_timer_->start(kFinishTimeout);
    end_if_idle();
  }

  void handle_timeout() {
    const bool is_our_silence = connections_.is_backpressured() ||
                                std::ranges::any_of(owners_, [](const auto& each) { return each->is_busy(); });
    is_our_silence ? timeout_timer_->start(kFinishTimeout) : close_all();
  }

  void close_dropped() {
    for (Connection& connection : connections_.all) {
      if (connections_.dropped.contains(connection.source)) connections_.close(connection);
    }
  }

  void close_all() {
    connections_.is_finishing = true;
    for (Connection& connection : connections_.all) connections_.close(connection);
    for (const auto& owner : owners_) owner->abort();
    end_if_idle();
  }

  /// Whether streams go on or may yet begin: those of peers, or else those of the launched or watched processes.
  bool is_active(bool of_peers) {
    const auto is_open = [&](const Connection& each) {
      return each.origin != &watcher_ && each.origin->is_of_peers == of_peers;
    };
    const auto is_at_work = [&](const auto& each) {
      return each->is_of_peers == of_peers && (each->is_busy() || each->expects_more());
    };
    return std::ranges::any_of(connections_.all, is_open) || std::ranges::any_of(owners_, is_at_work);
  }

  void end_if_idle() {
    if (done_ || is_in_tasks_ || command_ == LoopCommand::quit || is_active(false)) return;
    if (const auto watcher = std::ranges::find(connections_.all, &watcher_, &Connection::origin);
        watcher != connections_.all.end())
      return connections_.is_finishing ? watcher->ask_to_finish() : on_idle_();
    if (is_active(true)) {
      if (program_ != nullptr && command_ == LoopCommand::run) post(LoopCommand::finish);
      return;
    }
    done_ = true;
    for (const auto& owner : owners_) owner->abort();
    timeout_timer_->stop();
    const std::optional<ProgramExit> exit = program_ != nullptr ? program_->exit() : std::nullopt;
    connections_.deliver({IngestMessage::Kind::done, 0, {}, {}, exit ? program_->pid() : 0, exit ? exit->signal : 0});
  }

  Channel& channel_;
  std::thread thread_;
  std::atomic<LoopCommand> command_ = LoopCommand::run;
  bool is_running_ = false;
  bool is_in_tasks_ = false;
  bool done_ = false;

  uv_loop_t loop_{};
  uv_async_t wakeup_{};
  std::optional<Timer> timeout_timer_;
  std::optional<Timer> drop_timer_;
  Connections connections_{loop_, channel_};

  ConnectionOwner watcher_{connections_};
  int watcher_socket_ = -1;  // until it has its connection
  std::function<void()> on_server_;
  std::function<void()> on_idle_;

  BridgeOwner bridges_{connections_};
  BridgeOwner peer_bridges_{connections_, true};
  std::optional<Timer> bridge_timer_;

  std::mutex mutex_;
  std::vector<std::function<void()>> tasks_;

  std::vector<std::unique_ptr<ConnectionOwner>> owners_;
  Program* program_ = nullptr;
};

Network::Network(Channel& channel) : loop_(std::make_unique<Loop>(channel)) {}

Network::~Network() = default;

Status Network::start() {
  return loop_->start();
}

void Network::add(MakeOwner make_owner) {
  loop_->add(std::move(make_owner));
}

void Network::connect(std::vector<Endpoint> endpoints, std::function<std::vector<Endpoint>()> find_more) {
  add([endpoints = std::move(endpoints), find_more = std::move(find_more)](Connections& connections) {
    return std::make_unique<JoinedPrograms>(connections, endpoints, find_more, !find_more);
  });
}

void Network::drop(uint32_t source) {
  loop_->drop(source);
}

Status Network::launch(Program& program, const std::function<Status(const std::string&)>& begin,
                       std::function<void()> on_exit) {
  return loop_->launch(program, begin, std::move(on_exit));
}

void Network::add_watcher(int socket, std::function<void()> on_server, std::function<void()> on_idle) {
  loop_->add_watcher(socket, std::move(on_server), std::move(on_idle));
}

void Network::add_bridges(std::function<Bridges()> find_more) {
  loop_->find_bridges = std::move(find_more);
}

void Network::send(uint32_t source, Nanos start, Buffer chunk) {
  loop_->send(source, start, std::move(chunk));
}

void Network::finish() {
  loop_->post(Loop::LoopCommand::finish);
}

void Network::abort() {
  loop_->post(Loop::LoopCommand::abort);
}

}  // namespace kymo::record
