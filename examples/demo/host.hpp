#pragma once

#include <list>

#include "flock.hpp"

namespace demo {

/// Answers the requests of make-believe guests on a thread of its own. Each request is a task, which is suspended
/// while it waits for the next picture of the world. The reply to a guest who has left is never freed: that is the
/// demo's leak.
class Host {
 public:
  Host();
  ~Host();

  /// Lets the requests that wait for the world go on.
  void publish(const Flock& flock);

 private:
  struct Request {
    uint64_t id = 0;
    kymo::Task task{"request"};
  };

  void work();
  void receive(Request& request);
  void reply(Request& request, const std::vector<Bird>& world);

  kymo::Mutex mutex_{"requests"};
  kymo::ConditionVariable has_news_{"has news"};
  std::list<Request> waiting_;
  std::list<Request> ready_;
  std::vector<Bird> world_;
  bool stopping_ = false;

  // Only its own thread uses these.
  std::minstd_rand random_;
  uint64_t received_ = 0;
  uint64_t answered_ = 0;
  std::vector<std::vector<uint8_t>> undelivered_;

  std::thread thread_;
};

}  // namespace demo
