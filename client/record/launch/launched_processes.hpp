#pragma once

#include <map>

#include "client/record/launch/id_translation.hpp"
#include "client/record/launch/launch_listener.hpp"
#include "client/record/network/connections.hpp"
#include "client/record/recovery/dead_process.hpp"

namespace kymo::record {

/// Owns the connections of a launched program's processes. When a process dies, the rest of its stream is recovered
/// from its arena; see DeadProcess.
class LaunchedProcesses final : public ConnectionOwner {
 public:
  LaunchedProcesses(Connections& all, Program& program, std::function<void()> on_server, std::function<void()> on_exit)
      : ConnectionOwner(all), program_(program), on_server_(std::move(on_server)), on_exit_(std::move(on_exit)) {}

  /// Starts to listen. Returns the address that tells the processes where to connect.
  Result<std::string> open();

  void prepare(Connection& connection, std::vector<uint8_t>& chunks) override;
  void note_data(Connection& connection, bool is_valid) override;
  void note_loss(Connection& connection, const std::string& cause) override;
  void note_closing(Connection& connection, const std::string& cause) override;
  void abort() override;
  [[nodiscard]] bool is_busy() const override { return !dead_processes_.empty(); }
  bool expects_more() override;

 private:
  /// Accepts new connections. Returns whether there were any.
  bool admit();
  void drain_dead_processes();
  void notice_exit();
  void poll_namespaces();

  Program& program_;
  std::function<void()> on_server_;
  std::function<void()> on_exit_;
  std::optional<LaunchListener> launch_listener_;
  uv_poll_t listener_events_{};
  uv_signal_t child_signal_{};
  Timer retry_{connections.loop, [this] { drain_dead_processes(); }};
  Timer namespace_timer_{connections.loop, [this] { poll_namespaces(); }};
  Nanos orphans_deadline_ = kEndOfTime;
  std::map<uint64_t, Caller> callers_;              // by connection
  std::map<uint64_t, DeadProcess> dead_processes_;  // by connection
  std::map<uint64_t, IdTranslation> translations_;  // by connection
  std::map<int, File> kept_mappings_;               // by pid
};

}  // namespace kymo::record
