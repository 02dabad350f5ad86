// Makes a RemoteRecording one of the network thread's sources.
#pragma once

#include <map>

#include "client/record/network/connections.hpp"
#include "client/record/ssh/remote_recording.hpp"

namespace kymo::record {

class RemoteOwner final : public ConnectionOwner {
 public:
  /// `remote` must outlive the network thread.
  RemoteOwner(Connections& all, RemoteRecording& remote) : ConnectionOwner(all, true), remote_(remote) {}

  void start() override;
  void drop(uint32_t source) override;
  void finish() override { remote_.finish(); }
  void abort() override;
  [[nodiscard]] bool is_busy() const override { return !has_ended_; }

 private:
  void pass_messages();
  void deliver(IngestMessage message);

  RemoteRecording& remote_;
  uint32_t source_ = 0;
  std::map<uint64_t, uint64_t> ids_;  // of the open streams, by the `connection` that `remote_` gives them
  bool has_ended_ = false;
  uv_poll_t poll_{};
  Timer retry_{connections.loop, [this] { pass_messages(); }};
};

}  // namespace kymo::record
