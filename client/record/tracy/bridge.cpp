#include "client/record/tracy/bridge.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>

#include "client/record/tracy/handshake.hpp"
#include "client/record/tracy/translator.hpp"
#include "client/record/tracy/wine.hpp"
#include "server/observe/sources/procfs.hpp"

namespace kymo::record::tracy {
namespace {

std::string own_host_name() {
  char host[256] = {};
  gethostname(host, sizeof host - 1);
  return host;
}

class Relay {
 public:
  Relay(Bridge::Plan plan, File recorder) : plan_(std::move(plan)), recorder_(std::move(recorder)) {}

  void run() {
    send_to_recorder(bytes_of(Preamble{}));
    Result<Greeted> greeted = connect();
    if (!greeted.ok()) return refuse(greeted.error());
    program_ = std::move(greeted->socket);
    Translator::Options options{plan_.system};
    if (plan_.pid != 0) {
      options.find_clock = [this](const Welcome& welcome) { return plan_.clock.clock_for(welcome); };
      options.host = own_host_name();
      options.pid = static_cast<uint32_t>(plan_.pid);
    }
    Translator translator(greeted->protocol, std::move(options), [this](Bytes bytes) { send_to_recorder(bytes); });
    const Result<Ending> ending = relay(translator);
    // The program waits for this at its end. Otherwise it lets go of its queues, or in on-demand mode listens again.
    const std::array<uint8_t, 13> terminate{static_cast<uint8_t>(Query::terminate)};
    if (queries_.empty()) send(program_.descriptor(), terminate.data(), terminate.size(), MSG_NOSIGNAL);
    program_ = {};
    if (!translator.has_begun()) return refuse(ending.ok() ? Error{"it closed the connection"} : ending.error());
    translator.end(ending.ok() ? *ending : Ending::dropped, ending.error().message);
  }

 private:
  void send_to_recorder(Bytes bytes) {
    while (!bytes.empty() && !is_abandoned_) {
      const ssize_t size = send(recorder_.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
      is_abandoned_ = size < 0 && errno != EINTR;
      bytes = bytes.subspan(static_cast<size_t>(std::max<ssize_t>(size, 0)));
    }
  }

  Result<Greeted> connect() {
    constexpr Nanos kTimeToStart = 10 * kSecond;
    constexpr Nanos kTimeToListen = 2 * kSecond;
    if (plan_.pid == 0) return greet(plan_.address, kTimeToStart, recorder_.descriptor());
    int wine_server = 0;
    bool shares_wine = false;
    for (const Nanos start = now();;) {
      if (const std::optional<HostAndPort> address = find_listener(plan_.pid, plan_.port))
        return greet(*address, 0, recorder_.descriptor());
      if (wine_server == 0 && plan_.has_started) wine_server = find_wine_server(plan_.pid);
      const std::optional<HostAndPort> in_wine =
          wine_server != 0 ? find_listener(wine_server, plan_.port) : std::nullopt;
      // In this order, a program that starts meanwhile cannot be the owner of the socket.
      if (in_wine && is_alone_in_wine(plan_.pid)) return greet(*in_wine, 0, recorder_.descriptor());
      const std::optional<sources::TaskState> task = sources::read_task(plan_.pid);
      const bool has_ended = !task || task->has_ended();
      shares_wine |= in_wine && find_wine_server(plan_.pid) != 0;  // a process that is ending has none
      if (shares_wine && (has_ended || now() - start > kTimeToListen))
        return Error{
            "Wine runs other programs too, so its port is not known; end those, or name the port with --tracy"};
      if (plan_.has_started && has_ended)
        return Error{"it ended before it could be reached; TRACY_NO_EXIT=1 makes it wait"};
      if (plan_.has_started && now() - start > kTimeToListen)
        return Error{"its port was not found; name that with --tracy"};
      const Nanos pause = std::clamp((now() - start) / 20, 2 * kMillisecond, 200 * kMillisecond);
      if (has_ended || !sleep_unless_cancelled(pause, recorder_.descriptor())) return Error{{}, true};
    }
  }

  /// A launched program is recorded in other ways too, so for that a failure is only a warning.
  void refuse(const Error& error) {
    Buffer chunks;
    if (plan_.pid == 0) {
      put_chunk(chunks, ChunkKind::refusal,
                [&](Buffer& body) { body.put_text("cannot connect to " + plan_.title + ": " + error.message); });
      return send_to_recorder(chunks.written());
    }
    if (error.is_cancellation) return;
    const Nanos time = now();
    put_chunk(chunks, ChunkKind::process, [&](Buffer& body) {
      ProcessRecord{0, time, read_clock(CLOCK_REALTIME), "kymo", own_host_name()}.write(body);
    });
    ObservationWriter writer;
    const std::string text = plan_.title + " has Tracy's client, whose events are missing: " + error.message;
    writer.add({.kind = Observed::note, .time = time, .code = Observation::kWarning, .text = text});
    std::vector<uint8_t> note(writer.chunk_bound());
    ByteWriter out(note);
    writer.finish(1, time, out);
    chunks.put_bytes(out.written());
    put_chunk(chunks, ChunkKind::end, [&](Buffer& body) { EndRecord{time}.write(body); });
    send_to_recorder(chunks.written());
  }

  void read_requests(Translator& translator) {
    std::array<uint8_t, 1024> bytes{};
    const ssize_t size = recv(recorder_.descriptor(), bytes.data(), bytes.size(), MSG_DONTWAIT);
    is_abandoned_ |= size == 0 || (size < 0 && errno != EINTR && errno != EAGAIN);
    requests_.insert(requests_.end(), bytes.begin(), bytes.begin() + std::max<ssize_t>(size, 0));
    for (Chunk chunk; parse_chunk(requests_, chunk) == ChunkCheck::ok;) {
      ByteReader in(chunk.body);
      if (chunk.header.kind == ChunkKind::finish) finish_ = {translator.latest(), now()};
      if (chunk.header.kind == ChunkKind::parameter) {
        const ParameterRecord change = ParameterRecord::read(in);
        translator.set_parameter(change.name, change.value);
      }
      requests_.erase(requests_.begin(), requests_.begin() + static_cast<ptrdiff_t>(chunk.size()));
    }
  }

  void send_queries(Translator& translator) {
    const std::vector<uint8_t> more = translator.take_queries();
    queries_.insert(queries_.end(), more.begin(), more.end());
    if (queries_.empty()) return;
    const ssize_t size = send(program_.descriptor(), queries_.data(), queries_.size(), MSG_NOSIGNAL);
    if (size > 0) queries_.erase(queries_.begin(), queries_.begin() + size);
  }

  /// Whether all that the program had recorded when the user stopped has come, or has taken too long.
  [[nodiscard]] bool is_finished(const Translator& translator) const {
    constexpr Nanos kLongestFinish = 30 * kSecond;
    if (!finish_) return false;
    return now() - finish_->asked > kLongestFinish ||
           (translator.complete() >= finish_->time && translator.has_all_names());
  }

  /// Call it regularly. It sends what is complete, and notices when the program no longer answers.
  void tick(Translator& translator, Nanos last_data) {
    // The first stack makes the program read its debug information.
    constexpr Nanos kLongestAnswer = 60 * kSecond;
    constexpr Nanos kQuiet = 200 * kMillisecond;
    if (translator.has_all_names() || std::exchange(names_, translator.names_received()) != translator.names_received())
      last_name_ = now();
    if (now() - last_name_ > kLongestAnswer) translator.give_up_on_names();
    translator.release(now() - last_data > kQuiet);
    if (!finish_ || !translator.has_begun()) return;
    // The recorder gives up on a stream that is silent while it finishes.
    Buffer sign_of_life;
    put_chunk(sign_of_life, ChunkKind::sites, [](Buffer&) {});
    send_to_recorder(sign_of_life.written());
  }

  Result<Ending> relay(Translator& translator) {
    constexpr Nanos kTickInterval = 50 * kMillisecond;
    constexpr Nanos kTimeToWelcome = 5 * kSecond;
    std::vector<uint8_t> bytes(kMostFrameBytes);
    const Nanos start = now();
    for (Nanos last_data = start, next_tick = start; !is_abandoned_ && !is_finished(translator);) {
      if (translator.has_terminated() && translator.has_all_names()) return Ending::exited;
      if (!translator.has_begun() && now() - start > kTimeToWelcome)
        return Error{"it sent no welcome within 5 seconds"};
      std::array<pollfd, 2> waits{
          {{program_.descriptor(), static_cast<short>(queries_.empty() ? POLLIN : POLLIN | POLLOUT), 0},
           {recorder_.descriptor(), POLLIN, 0}}};
      poll(waits.data(), waits.size(), static_cast<int>(kTickInterval / kMillisecond));
      if (waits[1].revents != 0) read_requests(translator);
      const ssize_t size = recv(program_.descriptor(), bytes.data(), bytes.size(), 0);
      if (size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR))
        return translator.has_terminated() ? Ending::exited : Ending::dropped;
      if (size > 0) {
        last_data = now();
        if (const Status status = translator.take(Bytes(bytes).first(static_cast<size_t>(size))); !status.ok())
          return status.error();
      }
      send_queries(translator);
      if (now() < next_tick) continue;
      tick(translator, last_data);
      next_tick = now() + kTickInterval;
    }
    return Ending::client_stopped;
  }

  struct Finish {
    Nanos time;   // on the program's clock
    Nanos asked;  // on this machine's
  };

  Bridge::Plan plan_;
  File recorder_;
  File program_;
  bool is_abandoned_ = false;  // the recorder has gone
  std::vector<uint8_t> requests_;
  std::vector<uint8_t> queries_;
  std::optional<Finish> finish_;
  uint64_t names_ = 0;
  Nanos last_name_ = now();
};

}  // namespace

Bridge::Bridge(Plan plan, File socket)
    : thread_([plan = std::move(plan), socket = std::move(socket)]() mutable {
        Relay(std::move(plan), std::move(socket)).run();
      }) {}

}  // namespace kymo::record::tracy
