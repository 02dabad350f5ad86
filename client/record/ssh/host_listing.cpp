#include "client/record/ssh/host_listing.hpp"

#include "client/record/ssh/ssh_process.hpp"

namespace kymo::record {

Result<HostPrograms> list_programs_on(const std::string& host, bool wants_tokens,
                                      const std::function<bool()>& goes_on) {
  Result<std::unique_ptr<SshProcess>> started = SshProcess::start(host);
  if (!started.ok()) return started.error();
  SshProcess& ssh = **started;
  RelayLink& link = ssh.link();
  Nanos deadline = kEndOfTime;
  for (PollSet set; goes_on(); set.wait(50 * kMillisecond)) {
    link.receive();
    if (ssh.is_logged_in() && deadline == kEndOfTime) {
      deadline = now() + ssh.patience();
      link.send(RelayMessage::list, [&](Buffer& body) { body.put_uint(wants_tokens); });
    }
    while (const std::optional<Chunk> chunk = ssh.is_logged_in() ? link.next() : std::nullopt) {
      if (message_of(*chunk) != RelayMessage::programs) continue;
      ByteReader in(chunk->body);
      HostPrograms programs = HostPrograms::read(in);
      if (!in.ok()) return Error{ssh.title() + " sent a damaged list"};
      return programs;
    }
    if (const std::optional<Error> failure = ssh.failure()) return *failure;
    if (now() >= deadline) return Error{ssh.title() + " has not sent its list in time"};
    ssh.pump();
    link.flush();
    ssh.watch(set);
  }
  return Error{"cancelled", true};
}

}  // namespace kymo::record
