// Runs a tool and disturbs it at a chosen moment. What is on the disk changes only in system calls, so the moments are
// the starts of those that concern files, and a seed can choose them.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace doppio::testing {

struct FileCall {
  enum Kind {
    kOther,
    kWrite,
    kSync,
    kCreate,  // Makes or empties a file or folder.
    kLink,
    kRename,
    kRemove,
  };

  bool changes_names() const { return kind >= kCreate; }

  Kind kind;
  std::string source;  // Of a link or a renaming. An open file's path is the system's name for it.
  std::string path;
};

struct Disturbance {
  size_t moment = SIZE_MAX;      // The number of a call, at whose start the rest happens.
  std::function<void()> action;  // The tool stands still meanwhile.
  int signal = 0;
};

// The command is one tool and its arguments, in bash's syntax. Returns its main thread's calls, or nothing if this
// system does not allow tracing. Unless it gets a signal, it must succeed.
std::optional<std::vector<FileCall>> Trace(const std::string& folder, const std::string& command,
                                           const Disturbance& disturbance = {});

}  // namespace doppio::testing
