#include "client/ingest/network.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <uv.h>

#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <random>
#include <thread>

#include "client/ingest/discovery.hpp"
#include "client/ingest/remains.hpp"
#include "client/ingest/stream_parser.hpp"
#include "common/buffer.hpp"
#include "common/records.hpp"

namespace kymo {
namespace {

constexpr uint64_t kAnswerPatienceMs = 5000;
constexpr uint64_t kFinishPatienceMs = 2000;
constexpr Nanos kResumePatience = 15 * kSecond;
constexpr uint64_t kResumeIntervalMs = 100;
constexpr uint64_t kRemainsIntervalMs = 1;
constexpr Nanos kOrphanPatience = 2 * kSecond;
constexpr uint64_t kOrphanIntervalMs = 20;
constexpr unsigned kKeepAliveSeconds = 10;

template <typename Handle>
uv_handle_t* as_handle(Handle& handle) {
  return reinterpret_cast<uv_handle_t*>(&handle);
}

struct Link {
  uv_any_handle socket{};
  uv_connect_t request{};
  uint64_t id = 0;
  StreamParser parser;
  Caller caller;  // of a launched process
  bool connected = false;
  bool closing = false;
  bool is_watcher = false;
  bool was_asked = false;  // to finish

  /// A socket always has room for the few bytes that a client says.
  void say(Buffer& message) {
    const uv_buf_t bytes{reinterpret_cast<char*>(message.written().data()), message.size()};
    uv_try_write(&socket.stream, &bytes, 1);
  }
};

/// A stream whose connection has broken, while it is being connected to again.
struct Interruption {
  uint64_t id = 0;
  StreamParser parser;
  Nanos since = 0;
};

bool is_listed(int pid) {
  const std::vector<RunningProgram> programs = find_programs();
  return std::any_of(programs.begin(), programs.end(), [&](const RunningProgram& each) { return each.pid == pid; });
}

}  // namespace

class Network::Loop {
 public:
  enum class Wish { run, finish, abort, quit };

  explicit Loop(Channel& channel) : channel_(channel) {}

  ~Loop() {
    if (thread_.joinable()) {
      wish(Wish::quit);
      thread_.join();
    }
    if (watcher_socket_ >= 0) ::close(watcher_socket_);
    if (loop_.data == nullptr) return;
    uv_walk(
        &loop_,
        [](uv_handle_t* handle, void*) {
          if (uv_is_closing(handle) == 0) uv_close(handle, nullptr);
        },
        nullptr);
    uv_run(&loop_, UV_RUN_DEFAULT);
    uv_loop_close(&loop_);
    uv_freeaddrinfo(addresses_);
  }

  Loop(const Loop&) = delete;
  Loop& operator=(const Loop&) = delete;

  Status connect(Endpoint endpoint) {
    if (Status status = initialize(); !status.ok()) return status;
    endpoint_ = std::move(endpoint);
    start([this] { resolve(); });
    return {};
  }

  void add_watcher(int socket, std::function<void()> on_server) {
    watcher_socket_ = socket;
    on_server_ = std::move(on_server);
  }

  Status watch() {
    if (Status status = initialize(); !status.ok()) return status;
    has_only_watcher_ = true;
    start([] {});
    return {};
  }

  Status launch(Program& program, const std::function<Status(const std::string&)>& begin,
                std::function<void()> on_exit) {
    if (Status status = initialize(); !status.ok()) return status;
    Result<std::string> launcher = door_.emplace().open();
    if (!launcher.ok()) return launcher.error();
    uv_poll_init(&loop_, &door_events_, door_->descriptor());
    uv_poll_start(&door_events_, UV_READABLE, [](uv_poll_t* handle, int, int) { of(handle).admit(); });
    is_listening_ = true;
    program_ = &program;
    on_exit_ = std::move(on_exit);
    uv_signal_init(&loop_, &child_signal_);
    uv_signal_start(
        &child_signal_, [](uv_signal_t* handle, int) { of(handle).notice_exit(); }, SIGCHLD);
    if (Status status = begin(*launcher); !status.ok()) return status;
    start([] {});
    return {};
  }

  void wish(Wish wish) {
    for (Wish before = wish_; before < wish && !wish_.compare_exchange_weak(before, wish);) {
    }
    if (loop_.data != nullptr) uv_async_send(&doorbell_);
  }

 private:
  template <typename Handle>
  static Loop& of(Handle* handle) {
    return *static_cast<Loop*>(handle->loop->data);
  }

  Status initialize() {
    if (const int error = uv_loop_init(&loop_)) return system_error("cannot start the network thread", -error);
    loop_.data = this;
    uv_timer_init(&loop_, &timer_);
    uv_timer_init(&loop_, &retry_timer_);
    uv_async_init(&loop_, &doorbell_, [](uv_async_t* handle) { of(handle).answer_doorbell(); });
    channel_.on_room = [this] { uv_async_send(&doorbell_); };
    return {};
  }

  void start(std::function<void()> first) {
    thread_ = std::thread([this, first = std::move(first)] {
      sigset_t signals;
      sigemptyset(&signals);
      sigaddset(&signals, SIGPIPE);
      pthread_sigmask(SIG_BLOCK, &signals, nullptr);
      if (watcher_socket_ >= 0) link_watcher();
      first();
      uv_run(&loop_, UV_RUN_DEFAULT);
    });
  }

  void link_watcher() {
    Link& link = add_link();
    link.is_watcher = true;
    uv_pipe_init(&loop_, &link.socket.pipe, 0);
    uv_pipe_open(&link.socket.pipe, std::exchange(watcher_socket_, -1));
    begin_reading(link);
  }

  // Connecting out.

  void resolve() {
    addrinfo hints{};
    hints.ai_socktype = SOCK_STREAM;
    uv_getaddrinfo_t request{};
    const std::string port = std::to_string(endpoint_.address.port);
    if (const int error =
            uv_getaddrinfo(&loop_, &request, nullptr, endpoint_.address.host.data(), port.c_str(), &hints)) {
      return fail_to_connect(uv_strerror(error));
    }
    next_address_ = addresses_ = request.addrinfo;
    try_next_address();
  }

  void try_next_address() {
    Link& link = add_link();
    if (interruption_) {
      link.id = interruption_->id;
      link.parser = interruption_->parser;
    }
    uv_tcp_init(&loop_, &link.socket.tcp);
    wait_for_peers(kAnswerPatienceMs);
    const sockaddr* address = std::exchange(next_address_, next_address_->ai_next)->ai_addr;
    const int error = uv_tcp_connect(&link.request, &link.socket.tcp, address, [](uv_connect_t* request, int status) {
      Link& connected = *static_cast<Link*>(request->handle->data);
      if (!connected.closing) of(request->handle).greet(connected, status);
    });
    if (error != 0) close(link, uv_strerror(error));
  }

  void greet(Link& link, int status) {
    if (status != 0) return close(link, uv_strerror(status));
    uv_tcp_keepalive(&link.socket.tcp, 1, kKeepAliveSeconds);
    Buffer hello;
    hello.put_bytes(bytes_of(Preamble{}));
    put_chunk(hello, ChunkKind::hello, [&](Buffer& body) {
      HelloRecord{endpoint_.lossless, endpoint_.token, endpoint_.wishes, identity_, link.parser.place()}.write(body);
    });
    link.say(hello);
    begin_reading(link);
  }

  void fail_to_connect(const std::string& cause) {
    const char* hint = cause == "it needs a token" ? "; `kymo list --tokens` on its machine shows it" : "";
    deliver({Delivery::Kind::closed, 0, {}, "cannot connect to " + endpoint_.title + ": " + cause + hint});
    end_if_idle();
  }

  void resume_soon() {
    uv_timer_start(
        &retry_timer_, [](uv_timer_t* handle) { of(handle).resume(); }, kResumeIntervalMs, 0);
  }

  void resume() {
    if (now() - interruption_->since > kResumePatience || (endpoint_.pid != 0 && !is_listed(endpoint_.pid)))
      return give_up();
    next_address_ = addresses_;
    try_next_address();
  }

  void give_up() {
    if (!interruption_) return;
    uv_timer_stop(&retry_timer_);
    const Interruption last = *std::exchange(interruption_, std::nullopt);
    deliver({.kind = Delivery::Kind::closed, .connection = last.id, .time = last.since});
    end_if_idle();
  }

  // Launched processes, which connect in.

  /// Returns whether any did.
  bool admit() {
    std::vector<Caller> callers;
    if (const Status status = door_->admit(callers); !status.ok())
      deliver({Delivery::Kind::closed, 0, {}, status.error().message});
    for (Caller& caller : callers) {
      Link& link = add_link();
      uv_pipe_init(&loop_, &link.socket.pipe, 0);
      const int socket = fcntl(std::exchange(caller.socket, {}).descriptor(), F_DUPFD_CLOEXEC, 0);
      if (socket < 0 || uv_pipe_open(&link.socket.pipe, socket) != 0) {
        close(link, "no descriptor is left");
        continue;
      }
      if (auto kept = kept_mappings_.extract(caller.pid); kept && !caller.mapping.is_open())
        caller.mapping = std::move(kept.mapped());
      link.caller = std::move(caller);
      orphans_deadline_ = kEndOfTime;
      if (on_server_) on_server_();
      store(link.parser.room().data(), link.caller.preamble);
      receive(link, sizeof(Preamble));
      if (!link.closing) begin_reading(link);
    }
    return !callers.empty();
  }

  /// A daemon connects only at its own first event, when its parent has long gone.
  bool waits_for_orphans() {
    orphans_deadline_ = std::min(orphans_deadline_, now() + kOrphanPatience);
    // It may have called, and ended, while it was looked for.
    if (now() >= orphans_deadline_ || !door_->expects_callers()) return admit();
    uv_timer_start(
        &retry_timer_, [](uv_timer_t* handle) { of(handle).drain_remains(); }, kOrphanIntervalMs, 0);
    return true;
  }

  void drain_remains() {
    for (auto each = remains_.begin(); each != remains_.end();) {
      bool has_more = true;
      while (has_more && waiting_.empty() && each->second.is_settled(*program_)) {
        Buffer chunks;
        has_more = each->second.next(chunks);
        deliver({Delivery::Kind::chunks, each->first, {chunks.written().begin(), chunks.written().end()}, {}});
      }
      if (!has_more) deliver({Delivery::Kind::closed, each->first, {}, {}});
      each = has_more ? std::next(each) : remains_.erase(each);
    }
    if (remains_.empty()) return end_if_idle();
    uv_timer_start(
        &retry_timer_, [](uv_timer_t* handle) { of(handle).drain_remains(); }, kRemainsIntervalMs, 0);
  }

  void notice_exit() {
    if (!program_->exit()) return;
    on_exit_();
    end_if_idle();
  }

  // Every connection.

  Link& add_link() {
    Link& link = links_.emplace_back();
    link.id = ++link_count_;
    link.socket.handle.data = &link;
    return link;
  }

  void begin_reading(Link& link) {
    link.connected = true;
    if (finishing_) ask_to_finish(link);
    if (waiting_.empty()) read(link);
  }

  static void read(Link& link) {
    uv_read_start(
        &link.socket.stream,
        [](uv_handle_t* handle, size_t, uv_buf_t* buffer) {
          const MutableBytes room = static_cast<Link*>(handle->data)->parser.room();
          *buffer = {reinterpret_cast<char*>(room.data()), room.size()};
        },
        [](uv_stream_t* handle, ssize_t size, const uv_buf_t*) {
          of(handle).receive(*static_cast<Link*>(handle->data), size);
        });
  }

  void receive(Link& link, ssize_t size) {
    if (size == 0) return;
    if (size < 0) {
      const char* cause = size == UV_EOF ? "it closed the connection" : uv_strerror(static_cast<int>(size));
      return link.parser.has_begun() ? break_off(link) : close(link, program_ != nullptr ? "" : cause);
    }
    Delivery delivery{Delivery::Kind::chunks, link.id, {}, {}};
    const Status status = link.parser.take(static_cast<size_t>(size), delivery.chunks);
    if (!delivery.chunks.empty()) deliver(std::move(delivery));
    if (interruption_ && link.id == interruption_->id && (link.parser.has_begun() || !status.ok())) {
      interruption_.reset();
      if (!link.parser.has_begun()) return let_go(link), deliver({Delivery::Kind::closed, link.id, {}, {}});
    }
    // After kymo_stop it may start again, and has then no descriptor to hand over.
    if (link.parser.ending() == Ending::server_stopped && link.caller.mapping.is_open())
      kept_mappings_[link.caller.pid] = std::move(link.caller.mapping);
    if (finishing_) {
      wait_for_peers(kFinishPatienceMs);
    } else if (link.parser.has_begun() && !link.is_watcher) {
      uv_timer_stop(&timer_);
    }
    if (!status.ok() || link.parser.has_ended()) close(link, status.error().message);
  }

  /// The peer has gone in the middle of its stream.
  void break_off(Link& link) {
    if (link.caller.mapping.is_open()) {
      let_go(link);
      remains_.try_emplace(link.id, std::move(link.caller), link.parser.place().chunks, link.parser.site_bytes());
      drain_remains();
    } else if (addresses_ != nullptr && !link.is_watcher && wish_ == Wish::run) {
      let_go(link);
      interruption_ = {link.id, link.parser.resumed(), now()};
      resume();
    } else {
      close(link, {});
    }
  }

  static void let_go(Link& link) {
    link.closing = true;
    uv_close(&link.socket.handle, [](uv_handle_t* handle) {
      Loop& loop = of(handle);
      loop.links_.remove_if([&](const Link& each) { return &each == handle->data; });
      loop.end_if_idle();
    });
  }

  void close(Link& link, const std::string& cause) {
    if (link.closing) return;
    let_go(link);
    if (link.parser.has_begun() || link.is_watcher || program_ != nullptr) {
      deliver({Delivery::Kind::closed, link.id, {}, !cause.empty() ? "cannot record the program: " + cause : ""});
    } else if (!link.connected && next_address_ != nullptr && wish_ == Wish::run) {
      try_next_address();
    } else if (interruption_) {
      wish_ == Wish::run ? resume_soon() : give_up();
    } else {
      fail_to_connect(cause.empty() ? "no answer before the recording was stopped" : cause);
    }
  }

  void wait_for_peers(uint64_t milliseconds) {
    uv_timer_start(
        &timer_, [](uv_timer_t* handle) { of(handle).lose_patience(); }, milliseconds, 0);
  }

  void lose_patience() {
    if (!waiting_.empty() || !remains_.empty()) return wait_for_peers(kFinishPatienceMs);  // the silence is ours
    if (finishing_) return close_all();
    if (!links_.empty() && !links_.back().is_watcher) close(links_.back(), "no answer within 5 seconds");
  }

  void close_all() {
    finishing_ = true;
    stop_listening();
    for (Link& link : links_) close(link, {});
    for (const auto& each : std::exchange(remains_, {})) deliver({Delivery::Kind::closed, each.first, {}, {}});
    give_up();
    end_if_idle();
  }

  static void ask_to_finish(Link& link) {
    if (std::exchange(link.was_asked, true)) return;
    Buffer request;
    put_chunk(request, ChunkKind::finish, [](Buffer&) {});
    link.say(request);
  }

  void answer_doorbell() {
    flush();
    const Wish wish = wish_;
    if (wish == Wish::quit) return uv_stop(&loop_);
    if (wish == Wish::abort) return close_all();
    if (wish != Wish::finish || std::exchange(finishing_, true)) return;
    for (Link& link : links_) {
      if (!link.connected || (interruption_ && !link.is_watcher)) close(link, {});
      if (!link.closing) ask_to_finish(link);
    }
    give_up();
    wait_for_peers(kFinishPatienceMs);
    end_if_idle();
  }

  void stop_listening() {
    if (!std::exchange(is_listening_, false)) return;
    uv_close(as_handle(door_events_), nullptr);
    door_.reset();
  }

  void end_if_idle() {
    const bool has_servers =
        std::any_of(links_.begin(), links_.end(), [](const Link& link) { return !link.is_watcher; });
    if (done_ || has_servers || interruption_ || !remains_.empty() || wish_ == Wish::quit) return;
    // A short program can come and go while its connection is still in the listener's queue.
    if (program_ != nullptr && ((!finishing_ && !program_->exit()) || (is_listening_ && admit()))) return;
    if (is_listening_ && !finishing_ && waits_for_orphans()) return;
    if (!links_.empty()) {
      if (!has_only_watcher_ && !links_.front().closing) ask_to_finish(links_.front());
      return;
    }
    done_ = true;
    stop_listening();
    uv_timer_stop(&timer_);
    const std::optional<ProgramExit> exit = program_ != nullptr ? program_->exit() : std::nullopt;
    deliver({Delivery::Kind::done, 0, {}, {}, exit ? program_->pid() : 0, exit ? exit->signal : 0});
  }

  // The channel.

  void deliver(Delivery delivery) {
    if (waiting_.empty() && channel_.try_push(delivery)) return;
    waiting_.push_back(std::move(delivery));
    for (Link& link : links_) {
      if (link.connected && !link.closing) uv_read_stop(&link.socket.stream);
    }
  }

  void flush() {
    if (waiting_.empty()) return;
    for (; !waiting_.empty(); waiting_.pop_front()) {
      if (!channel_.try_push(waiting_.front())) return;
    }
    for (Link& link : links_) {
      if (link.connected && !link.closing) read(link);
    }
  }

  Channel& channel_;
  std::thread thread_;
  std::atomic<Wish> wish_ = Wish::run;

  uv_loop_t loop_{};
  uv_async_t doorbell_{};
  uv_timer_t timer_{};
  uv_timer_t retry_timer_{};  // for an interruption, or for remains and orphans
  std::list<Link> links_;
  uint64_t link_count_ = 0;
  std::deque<Delivery> waiting_;  // for room in the channel
  bool finishing_ = false;
  bool done_ = false;

  int watcher_socket_ = -1;  // until it has its link
  bool has_only_watcher_ = false;
  std::function<void()> on_server_;

  Endpoint endpoint_;
  addrinfo* addresses_ = nullptr;
  addrinfo* next_address_ = nullptr;
  uint64_t identity_ = uint64_t{std::random_device()()} << 32U | std::random_device()();
  std::optional<Interruption> interruption_;

  Program* program_ = nullptr;
  std::function<void()> on_exit_;
  uv_signal_t child_signal_{};
  std::optional<Door> door_;
  uv_poll_t door_events_{};
  bool is_listening_ = false;
  Nanos orphans_deadline_ = kEndOfTime;
  std::map<uint64_t, Remains> remains_;  // by connection
  std::map<int, File> kept_mappings_;    // by pid
};

Network::Network(Channel& channel) : loop_(std::make_unique<Loop>(channel)) {}

Network::~Network() = default;

Status Network::connect(Endpoint endpoint) {
  return loop_->connect(std::move(endpoint));
}

Status Network::launch(Program& program, const std::function<Status(const std::string&)>& begin,
                       std::function<void()> on_exit) {
  return loop_->launch(program, begin, std::move(on_exit));
}

void Network::add_watcher(int socket, std::function<void()> on_server) {
  loop_->add_watcher(socket, std::move(on_server));
}

Status Network::watch() {
  return loop_->watch();
}

void Network::finish() {
  loop_->wish(Loop::Wish::finish);
}

void Network::abort() {
  loop_->wish(Loop::Wish::abort);
}

}  // namespace kymo
