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
    connections.deliver({IngestMessage::Kind::closed, connection.id, {}, cause});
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
    if (servers_ != nullptr) connect_watcher();
  }

  Status connect(std::vector<Endpoint> endpoints, std::function<std::vector<Endpoint>()> find_more) {
    if (Status status = initialize(); !status.ok()) return status;
    servers_ = &joined_.emplace(connections_, std::move(endpoints), std::move(find_more));
    return start();
  }

  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit) {
    if (Status status = initialize(); !status.ok()) return status;
    program_ = &program;
    servers_ = &launched_.emplace(connections_, program, on_server_, std::move(on_exit));
    Result<std::string> launcher = launched_->open();
    const Status status = launcher.ok() ? begin(*launcher) : launcher.error();
    return status.ok() ? start() : status;
  }

  void send(Nanos start, Buffer chunk) {
    const std::lock_guard lock(mutex_);
    outgoing_.emplace_back(start, std::move(chunk));
    post(LoopCommand::run);
  }

  std::function<std::vector<int>()> find_bridges;

  void post(LoopCommand command) {
    for (LoopCommand before = command_; before < command && !command_.compare_exchange_weak(before, command);) {
    }
    if (loop_.data != nullptr) uv_async_send(&wakeup_);
  }

 private:
  Status initialize() {
    if (const int error = uv_loop_init(&loop_)) return system_error("cannot start the network thread", -error);
    loop_.data = this;
    timeout_timer_.emplace(loop_, [this] { handle_timeout(); });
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

  Status start() {
    thread_ = std::thread([this] {
      sigset_t signals;
      sigemptyset(&signals);
      sigaddset(&signals, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &signals, nullptr);
      if (watcher_socket_ >= 0) connect_watcher();
      if (find_bridges) connect_bridges();
      if (joined_) joined_->start();
      uv_run(&loop_, UV_RUN_DEFAULT);
    });
    return {};
  }

  void connect_socket(ConnectionOwner& owner, int socket) {
    Connection& connection = connections_.add(owner);
    uv_pipe_init(&loop_, &connection.socket.pipe, 0);
    uv_pipe_open(&connection.socket.pipe, socket);
    connections_.begin_reading(connection);
  }

  void connect_watcher() { connect_socket(watcher_, std::exchange(watcher_socket_, -1)); }

  void connect_bridges() {
    constexpr Nanos kSearchInterval = 25 * kMillisecond;
    if (done_ || connections_.is_finishing) return;
    for (const int socket : find_bridges()) connect_socket(bridges_, socket);
    if (launched_) bridge_timer_->start(kSearchInterval);
  }

  void send_outgoing() {
    const std::lock_guard lock(mutex_);
    for (auto& [start, chunk] : std::exchange(outgoing_, {})) {
      for (Connection& connection : connections_.all) {
        if (!connection.closing && connection.origin != &watcher_ && connection.parser.start() == start)
          connection.send_message(chunk);
      }
    }
  }

  void handle_wakeup() {
    connections_.flush();
    send_outgoing();
    const LoopCommand command = command_;
    if (command == LoopCommand::quit) return uv_stop(&loop_);
    if (command == LoopCommand::abort) return close_all();
    if (command != LoopCommand::finish || std::exchange(connections_.is_finishing, true)) return;
    servers_->finish();
    for (Connection& connection : connections_.all) connection.ask_to_finish();
    timeout_timer_->start(kFinishTimeout);
    end_if_idle();
  }

  void handle_timeout() {
    const bool is_our_silence = connections_.is_backpressured() || servers_->is_busy();
    is_our_silence ? timeout_timer_->start(kFinishTimeout) : close_all();
  }

  void close_all() {
    connections_.is_finishing = true;
    for (Connection& connection : connections_.all) connections_.close(connection);
    servers_->abort();
    end_if_idle();
  }

  void end_if_idle() {
    const bool has_connections =
        std::any_of(connections_.all.begin(), connections_.all.end(),
                    [&](const Connection& connection) { return connection.origin != &watcher_; });
    if (done_ || command_ == LoopCommand::quit || has_connections || servers_->is_busy() || servers_->expects_more())
      return;
    if (!connections_.all.empty())
      return connections_.is_finishing ? connections_.all.front().ask_to_finish() : on_idle_();
    done_ = true;
    servers_->abort();
    timeout_timer_->stop();
    const std::optional<ProgramExit> exit = program_ != nullptr ? program_->exit() : std::nullopt;
    connections_.deliver({IngestMessage::Kind::done, 0, {}, {}, exit ? program_->pid() : 0, exit ? exit->signal : 0});
  }

  Channel& channel_;
  std::thread thread_;
  std::atomic<LoopCommand> command_ = LoopCommand::run;
  bool done_ = false;

  uv_loop_t loop_{};
  uv_async_t wakeup_{};
  std::optional<Timer> timeout_timer_;
  Connections connections_{loop_, channel_};

  ConnectionOwner watcher_{connections_};
  int watcher_socket_ = -1;  // until it has its connection
  std::function<void()> on_server_;
  std::function<void()> on_idle_;

  BridgeOwner bridges_{connections_};
  std::optional<Timer> bridge_timer_;

  std::mutex mutex_;
  std::vector<std::pair<Nanos, Buffer>> outgoing_;

  std::optional<JoinedPrograms> joined_;
  std::optional<LaunchedProcesses> launched_;
  ConnectionOwner* servers_ = nullptr;  // `joined_` or `launched_`
  Program* program_ = nullptr;
};

Network::Network(Channel& channel) : loop_(std::make_unique<Loop>(channel)) {}

Network::~Network() = default;

Status Network::connect(std::vector<Endpoint> endpoints, std::function<std::vector<Endpoint>()> find_more) {
  return loop_->connect(std::move(endpoints), std::move(find_more));
}

Status Network::launch(Program& program, const std::function<Status(const std::string&)>& begin,
                       std::function<void()> on_exit) {
  return loop_->launch(program, begin, std::move(on_exit));
}

void Network::add_watcher(int socket, std::function<void()> on_server, std::function<void()> on_idle) {
  loop_->add_watcher(socket, std::move(on_server), std::move(on_idle));
}

void Network::add_bridges(std::function<std::vector<int>()> find_more) {
  loop_->find_bridges = std::move(find_more);
}

void Network::send(Nanos start, Buffer chunk) {
  loop_->send(start, std::move(chunk));
}

void Network::finish() {
  loop_->post(Loop::LoopCommand::finish);
}

void Network::abort() {
  loop_->post(Loop::LoopCommand::abort);
}

}  // namespace kymo::record
