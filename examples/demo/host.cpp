#include "host.hpp"

#include <cmath>
#include <string>
#include <utility>

namespace demo {

Host::Host() : thread_([this] { work(); }) {}

Host::~Host() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  has_news_.notify_one();
  thread_.join();
}

void Host::publish(const Flock& flock) {
  const std::lock_guard lock(mutex_);
  if (waiting_.empty()) return;
  KYMO_FUNCTION();
  world_ = flock.birds();
  for (Request& request : waiting_) request.task.ready();
  ready_.splice(ready_.end(), waiting_);
  has_news_.notify_one();
}

void Host::receive(Request& request) {
  request.id = ++received_;
  const std::string packet = "GET /birds?turn=" + std::to_string(request.id);
  // A network card says when a packet came, which is a little before the program sees it.
  const int64_t arrival = kymo_now() - 150'000;
  KYMO_PACKET("from guests", packet.data(), packet.size(), arrival);
  KYMO_ANALOG("signal strength", -60 + 8 * std::sin(static_cast<double>(request.id) / 4), "dBm", arrival);
  KYMO_DIGITAL("link busy", true, 0);
  KYMO_SPAN_BEGIN("round trip", request.id);

  request.task.enter();
  KYMO_MESSAGE("request received");
  KYMO_BEGIN("wait for the world");
  kymo::Task::leave();
}

void Host::reply(Request& request, const std::vector<Bird>& world) {
  request.task.enter();
  KYMO_END();
  {
    KYMO_ZONE("encode reply");
    std::vector<uint8_t> packet(256 + random_() % 768);
    KYMO_ALLOCATE("replies", packet.data(), packet.size());
    for (const Bird& bird : world) ++packet[static_cast<size_t>(std::hypot(bird.x, bird.y)) % packet.size()];
    KYMO_PACKET("to guests", packet.data(), packet.size(), 0);
    KYMO_MESSAGE("reply sent");
    const bool has_left = request.id % 5 == 0;
    if (has_left) {
      undelivered_.push_back(std::move(packet));
    } else {
      KYMO_FREE("replies", packet.data());
    }
  }
  kymo::Task::leave();
  KYMO_SPAN_END("round trip", request.id);
  KYMO_DIGITAL("link busy", ++answered_ != received_, 0);
}

void Host::work() {
  using Clock = std::chrono::steady_clock;
  kymo_thread_name("network");
  Clock::time_point next_request = Clock::now() + std::chrono::milliseconds(20);
  std::unique_lock lock(mutex_);
  while (!stopping_ || !waiting_.empty() || !ready_.empty()) {
    if (!has_news_.wait_until(lock, next_request, [&] { return stopping_ || !ready_.empty(); })) {
      receive(waiting_.emplace_back());
      next_request = Clock::now() + std::chrono::milliseconds(20 + random_() % 300);
      continue;
    }
    if (stopping_) ready_.splice(ready_.end(), waiting_);
    std::list<Request> requests = std::exchange(ready_, {});
    const std::vector<Bird> world = world_;
    lock.unlock();
    for (; !requests.empty(); requests.pop_front()) reply(requests.front(), world);
    lock.lock();
  }
}

}  // namespace demo
