#include "io/subprocess.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <utility>

#include "base/error.h"
#include "base/text.h"

namespace doppio::io {
namespace {

constexpr int kSignalBase = 128;  // A shell reports death by signal s as 128 + s.
constexpr int kBrokenPipe = kSignalBase + SIGPIPE;
constexpr int kPipeCapacity = 1 << 20;  // Room for a minibatch, so that the two sides seldom wait for each other.

// Whether a pipeline stands before && or ||, outside quotes.
bool HasConditionalPipeline(std::string_view command) {
  bool piped = false;
  char quote = 0;
  for (size_t i = 0; i < command.size(); ++i) {
    const char c = command[i];
    if (c == '\\' && quote != '\'') {
      ++i;
    } else if (quote != 0) {
      if (c == quote) quote = 0;
    } else if (c == '\'' || c == '"') {
      quote = c;
    } else if (command.substr(i, 2) == "&&" || command.substr(i, 2) == "||") {
      if (piped) return true;
      ++i;
    } else {
      piped |= c == '|';
    }
  }
  return false;
}

// The exit status of a pipeline shows one stage only, even with pipefail, and a broken pipe there would hide a real
// failure before it. So this script looks at the status of every stage, and that needs bash. pipefail makes the trap
// see pipelines inside lists and subshells too. Where it would change what && and || do, the earlier stages are looked
// at before each command instead.
std::string CheckingScript(const std::string& command) {
  const auto check = [](std::string_view stages) {
    return fmt::format(R"(for stage in "${{PIPESTATUS[@]{}}}"; do case $stage in 0|{}) ;; *) exit $stage;; esac; done)",
                       stages, kBrokenPipe);
  };
  const std::string early = HasConditionalPipeline(command)
                                ? fmt::format("set -T; trap '{}' DEBUG", check(":0:${#PIPESTATUS[@]}-1"))
                                : "set -o pipefail";
  return fmt::format("set -E; {}; trap '{}' ERR; {}\n{}", early, check(""), command, check(""));
}

// Starts the command with `descriptor` as its standard stream number `stream`. Returns an errno value.
int Spawn(const std::string& command, int descriptor, int stream, pid_t& process) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, descriptor, stream);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);  // Were it ignored, a broken pipe would look like any other failure.
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);

  std::array<std::string, 3> words{"sh", "-c", CheckingScript(command)};  // Named sh, bash reads no start-up files.
  const std::array<char*, 4> arguments{words[0].data(), words[1].data(), words[2].data(), nullptr};
  int result = posix_spawn(&process, "/bin/bash", &actions, &attributes, arguments.data(), environ);
  if (result == ENOENT) result = posix_spawnp(&process, "bash", &actions, &attributes, arguments.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return result;
}

std::string Explain(int status) {
  if (status == 126) return " (not executable)";
  if (status == 127) return " (command not found)";
  if (status > kSignalBase && status < kSignalBase + SIGSYS)
    return fmt::format(" ({})", strsignal(status - kSignalBase));
  return "";
}

}  // namespace

Subprocess::Subprocess(std::string command, Direction direction) : command_(std::move(command)), direction_(direction) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0)
    Fail(SystemKind(), "cannot make a pipe for '{}': {}", command_, SystemReason());
  const int stream = direction == Direction::kFromCommand ? STDOUT_FILENO : STDIN_FILENO;
  descriptor_ = ends[1 - stream];
  if (direction == Direction::kFromCommand) fcntl(descriptor_, F_SETPIPE_SZ, kPipeCapacity);  // May be refused.
  const int result = Spawn(command_, ends[stream], stream, process_);
  close(ends[stream]);
  if (result == 0) return;
  close(descriptor_);
  errno = result;
  Fail(SystemKind(), "cannot start bash to run '{}': {}", command_, SystemReason());
}

Subprocess::~Subprocess() {
  if (descriptor_ < 0) return;
  // Nobody wants the rest of the output. The shell goes now, and its stages at their next write.
  if (direction_ == Direction::kFromCommand) kill(process_, SIGKILL);
  CloseAndWait();
}

int Subprocess::CloseAndWait() {
  close(std::exchange(descriptor_, -1));
  int status = 0;
  while (waitpid(process_, &status, 0) < 0) {
    if (errno != EINTR) return -1;
  }
  return WIFSIGNALED(status) ? kSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

void Subprocess::Finish() {
  if (descriptor_ < 0) return;
  const int status = CloseAndWait();
  if (status == 0 || status == kBrokenPipe) return;
  if (status < 0)
    Fail(ErrorKind::kSystem,
         "cannot learn how the command '{}' ended, since this program ignores SIGCHLD or collects all its children",
         Printable(command_, 2000));
  Fail(ErrorKind::kSystem, "the command '{}' failed with exit status {}{}", Printable(command_, 2000), status,
       Explain(status));
}

}  // namespace doppio::io
