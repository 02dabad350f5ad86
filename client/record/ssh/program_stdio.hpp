// On the far side: gives a program that is about to be launched its standard input, output and error.
#pragma once

#include "client/record/ssh/stdio_forwarder.hpp"

namespace kymo::record {

/// While this lives, the standard files of this process, which a launched program inherits, lead to the forwarder. An
/// output is a terminal if the near side's is, so that the program buffers and colours it as it would there.
class ProgramStdio {
 public:
  ProgramStdio();
  ~ProgramStdio();
  ProgramStdio(const ProgramStdio&) = delete;
  ProgramStdio& operator=(const ProgramStdio&) = delete;

  Status connect(const OutputKinds& kinds, StdioForwarder& forwarder);

 private:
  std::array<File, 3> own_;
};

/// A copy of one of this process's standard files, which no child inherits.
File copy_of_standard_file(int number);

}  // namespace kymo::record
