// Runs a tool and kills it at a chosen moment. What is on the disk changes only in system calls, so the moments are the
// starts of those that concern files, and a seed can choose them.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace doppio::testing {

enum class FileCall {
  kOther,
  kWrite,
  kNaming,  // Makes, empties, renames or removes a name.
};

// The command is one tool and its arguments, in bash's syntax. With `kill_at`, it gets SIGKILL as it starts the call of
// that number. Returns its main thread's calls, or nothing if this system does not allow tracing.
std::optional<std::vector<FileCall>> Trace(const std::string& folder, const std::string& command,
                                           std::optional<size_t> kill_at = std::nullopt);

}  // namespace doppio::testing
