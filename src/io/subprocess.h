// A shell command at the other end of a pipe. It has failed if any of its stages has, unless that stage only stopped
// because its reader had finished.
#pragma once

#include <string>

#include "base/pinned.h"

namespace doppio::io {

class Subprocess : Pinned {
 public:
  enum class Direction { kFromCommand, kToCommand };

  Subprocess(std::string command, Direction direction);
  ~Subprocess();

  // Our end of the pipe, or -1 once it is closed.
  int descriptor() const { return descriptor_; }

  // Closes the pipe and waits. A failure is an Error with the command and its exit status. Later calls do nothing.
  void Finish();

 private:
  int CloseAndWait();

  std::string command_;
  Direction direction_;
  int descriptor_ = -1;
  int process_ = -1;
};

}  // namespace doppio::io
