#include "client/ingest/session.hpp"

#include <thread>

#include "client/ingest/ingest.hpp"
#include "client/ingest/network.hpp"

namespace kymo {

struct Session::Parts {
  Parts(File file, bool live)
      : capture(std::make_shared<Capture>(std::move(file), Store::Access::append)), ingest(*capture, live) {}

  std::shared_ptr<Capture> capture;
  Ingest ingest;
  Channel channel;
  std::unique_ptr<Program> program;
  Network network{channel};
  std::thread ingest_thread;
};

Result<std::unique_ptr<Session>> Session::start(const Target& target, File file, Options options) {
  std::unique_ptr<Session> session(new Session);
  session->parts_ = std::make_unique<Parts>(std::move(file), options.live);
  Parts& parts = *session->parts_;
  Status status = parts.capture->store.status();
  if (!status.ok()) return status.error();

  if (target.command.empty()) {
    Result<Endpoint> endpoint = find_endpoint(target);
    status = endpoint.ok() ? parts.network.connect(std::move(*endpoint)) : endpoint.error();
  } else {
    parts.program = std::make_unique<Program>();
    status = parts.network.launch(*parts.program, target.command, options.on_change);
  }
  if (!status.ok()) return status.error();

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

}  // namespace kymo
