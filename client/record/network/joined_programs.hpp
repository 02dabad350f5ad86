#pragma once

#include <list>

#include "client/record/network/dialer.hpp"

namespace kymo::record {

/// Connects to the servers of running programs, and to those of the descendants that they start later. Each has a
/// Dialer, which owns its connection.
class JoinedPrograms final : public ConnectionOwner {
 public:
  JoinedPrograms(Connections& all, std::vector<Endpoint> endpoints, std::function<std::vector<Endpoint>()> find_more,
                 bool has_peers)
      : ConnectionOwner(all, has_peers), first_endpoints_(std::move(endpoints)), find_more_(std::move(find_more)) {}

  void start() override;
  void drop(uint32_t source) override;
  void finish() override;
  void abort() override;
  [[nodiscard]] bool is_busy() const override;

 private:
  void dial(std::vector<Endpoint> endpoints);

  std::vector<Endpoint> first_endpoints_;
  std::function<std::vector<Endpoint>()> find_more_;
  std::list<Dialer> dialers_;
  bool is_dialing_ = false;
  Timer search_{connections.loop, [this] { dial(find_more_()); }};
};

}  // namespace kymo::record
