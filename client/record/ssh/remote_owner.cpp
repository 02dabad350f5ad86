#include "client/record/ssh/remote_owner.hpp"

namespace kymo::record {

void RemoteOwner::start() {
  source_ = connections.new_source(remote_.title());
  uv_poll_init(&connections.loop, &poll_, remote_.descriptor());
  poll_.data = this;
  pass_messages();
}

void RemoteOwner::pass_messages() {
  if (has_ended_) return;
  if (connections.is_backpressured()) {
    uv_poll_stop(&poll_);
    return retry_.start(kMillisecond);
  }
  uv_poll_start(&poll_, UV_READABLE,
                [](uv_poll_t* handle, int, int) { static_cast<RemoteOwner*>(handle->data)->pass_messages(); });
  for (IngestMessage& message : remote_.take_messages()) deliver(std::move(message));
  if (!has_ended_) return;
  uv_poll_stop(&poll_);
  connections.on_end();
}

void RemoteOwner::deliver(IngestMessage message) {
  const bool is_closed = message.kind == IngestMessage::Kind::closed;
  has_ended_ |= is_closed && message.connection == 0;
  if (message.connection != 0) {
    const auto [entry, is_new] = ids_.try_emplace(message.connection);
    if (is_new) entry->second = connections.new_id();
    message.connection = entry->second;
    if (is_closed) ids_.erase(entry);
  }
  message.source = source_;
  message.is_relayed = true;
  connections.deliver(std::move(message));
}

void RemoteOwner::drop(uint32_t source) {
  if (source == source_) remote_.finish();
}

void RemoteOwner::abort() {
  if (has_ended_) return;
  uv_poll_stop(&poll_);
  remote_.discard_messages();
  while (!ids_.empty()) deliver({.kind = IngestMessage::Kind::closed, .connection = ids_.begin()->first});
  deliver({.kind = IngestMessage::Kind::closed});
}

}  // namespace kymo::record
