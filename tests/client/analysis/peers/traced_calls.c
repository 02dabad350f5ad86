/* A client and a server in two processes, whose calls carry only a traceparent header. */
#include <kymo/kymo.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { kHeaderRoom = 56 };

static int serve(int connection) {
  char header[kHeaderRoom];
  for (ssize_t size = 0; (size = read(connection, header, sizeof header)) > 0;) {
    const uint64_t id = kymo_traceparent_id(header, (size_t)size);
    KYMO_ZONE("handle");
    KYMO_FLOW_STEP("http", id);
    KYMO_BEGIN("query");
    usleep(20000);
    KYMO_END();
    KYMO_FLOW_STEP("http", id);
    if (write(connection, "", 1) != 1) return 1;
  }
  return 0;
}

static int call(int connection, int number) {
  char header[kHeaderRoom];
  const int size = snprintf(header, sizeof header, "00-4bf92f3577b34da6a3ce929d0e0e4736-%016x-01", (unsigned)number);
  const uint64_t id = kymo_traceparent_id(header, KYMO_C_STRING);
  KYMO_ZONE("call");
  KYMO_FLOW_BEGIN("http", id);
  const int is_answered = write(connection, header, (size_t)size) == size && read(connection, header, 1) == 1;
  KYMO_FLOW_END("http", id);
  return is_answered;
}

int main(void) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_SEQPACKET, 0, ends) != 0) return 1;
  const pid_t server = fork();
  close(ends[server == 0 ? 0 : 1]);
  if (server == 0) return serve(ends[1]);
  for (int number = 1; number <= 3; ++number) {
    if (!call(ends[0], number)) return 1;
  }
  close(ends[0]);
  return waitpid(server, NULL, 0) != server;
}
