// The specification of what `kymo` on this machine, the near side, and `kymo relay` on another one, the far side, say
// to each other through ssh. It uses the encodings of common/format/format.hpp.
//
//   far -> near   whatever the login prints, a RelayGreeting, then chunks
//   near -> far   once it has the greeting: `list`, or the first clock queries, `record`, and more chunks
//
// A chunk with the flag kOfRelay has a RelayMessage as its kind. The others are Kymo's own. The near side sends
// `clock_query`. The far side sends `clock_answer`, each stream's own chunks with the stream's number in their header,
// `symbols` ahead of the chunks that need them, and at the end each `attachment`.
//
// The near side ends the conversation by closing it. Each side skips the messages that it does not know.
#pragma once

#include "client/record/network/discovery.hpp"
#include "client/record/target.hpp"
#include "common/base/buffer.hpp"

namespace kymo::record {

/// Raise this when a request gets a field that an older relay must not ignore. A relay serves all earlier versions.
constexpr uint32_t kRelayVersion = 1;

struct RelayGreeting {
  std::array<uint8_t, 8> magic{0x89, 'K', 'Y', 'M', 'O', 's', 's', 'h'};
  uint32_t version = kRelayVersion;
  uint32_t stream_version = kFirstFormatVersion;
};

constexpr uint8_t kOfRelay = 0x80;

enum class RelayMessage : uint8_t {
  // From either side. A channel is 0, 1 or 2: the program's standard input, output or error.
  heartbeat = 1,  // each second
  data = 2,       // uint channel, then bytes; none at the end of the file
  taken = 3,      // uint channel, uint bytes that have been written, so that as many more may be sent
  refused = 4,    // uint channel, which has no reader any more

  // From the near side.
  record = 16,     // a RecordRequest
  list = 17,       // uint 1 for the tokens too
  stop = 18,       // the user wants to stop; see Session::note_stop
  finish = 19,     // see Session::finish
  signal = 20,     // uint the signal, uint 1 if it is for the program's whole process group
  parameter = 21,  // uint pid and int Unix time of a stream's `process` chunk, and a ParameterRecord

  // From the far side.
  programs = 32,   // HostPrograms
  started = 33,    // uint the launched program's pid, or 0
  survivors = 34,  // a list of texts; see Session::survivors
  exited = 35,     // uint the launched program's exit code, uint its signal; after all that it has printed
  ended = 36,      // text the recording's error, or nothing; after all of its chunks
  warning = 37,    // text; see SessionState::warnings
};

/// What the near side's standard output and error are, so that the program can be given the like.
struct OutputKinds {
  bool is_terminal[2] = {};
  bool are_one_file = false;
  uint16_t rows = 0;
  uint16_t columns = 0;
  std::string terminal_type;  // TERM

  static OutputKinds of_this_process();
};

struct RecordRequest {
  Target target;  // without its host and its folders of symbols, which are the near side's
  bool is_live = false;
  Nanos patience = 0;  // after this long a silence, the connection counts as broken
  OutputKinds outputs;

  void write(Buffer& out) const;
  static RecordRequest read(ByteReader& in);
};

/// What a user has running on a machine. The texts are not yet safe to print.
struct HostPrograms {
  struct Process {
    int pid = 0;
    std::string command;
  };

  std::vector<RunningProgram> programs;  // with Kymo in them
  std::vector<Process> others;           // the newest first

  static HostPrograms of_this_machine(bool has_tokens);
  void write(Buffer& out) const;
  static HostPrograms read(ByteReader& in);
};

void put_texts(Buffer& out, const std::vector<std::string>& texts);
/// Fails `in` if there are more than `most`.
std::vector<std::string> get_texts(ByteReader& in, size_t most);

}  // namespace kymo::record
