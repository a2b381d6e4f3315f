#include "crashes/tracer.h"

#include <fcntl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "base/error.h"
#include "base/text.h"

namespace doppio::testing {
namespace {

std::optional<FileCall> Classify(const __ptrace_syscall_info& call) {
  switch (call.entry.nr) {
    case SYS_openat:
      return (call.entry.args[2] & (O_CREAT | O_TRUNC)) != 0 ? FileCall::kNaming : FileCall::kOther;
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
      return FileCall::kWrite;
#ifdef SYS_rename  // Newer architectures have only the forms that end in "at".
    case SYS_rename:
    case SYS_unlink:
    case SYS_mkdir:
    case SYS_rmdir:
#endif
    case SYS_renameat:
    case SYS_renameat2:
    case SYS_linkat:
    case SYS_unlinkat:
    case SYS_mkdirat:
    case SYS_ftruncate:
      return FileCall::kNaming;
    case SYS_read:
    case SYS_close:
    case SYS_exit_group:
      return FileCall::kOther;
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<std::vector<FileCall>> Trace(const std::string& folder, const std::string& command,
                                           std::optional<size_t> kill_at) {
  const std::string bin = std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "bin";
  const std::string line = fmt::format(  // LeakSanitizer needs to trace the process itself.
      "cd {} && OMP_NUM_THREADS=1 LSAN_OPTIONS=detect_leaks=0 exec {}/{} >/dev/null 2>&1", ShellQuote(folder),
      ShellQuote(bin), command);
  const pid_t child = fork();
  if (child == 0) {
    if (ptrace(PTRACE_TRACEME, 0, nullptr, nullptr) == 0) execlp("bash", "bash", "-c", line.c_str(), nullptr);
    _exit(1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (!WIFSTOPPED(status)) return std::nullopt;
  ptrace(PTRACE_SETOPTIONS, child, nullptr, PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEEXEC | PTRACE_O_EXITKILL);

  std::vector<FileCall> calls;
  for (int64_t signal = 0; ptrace(PTRACE_SYSCALL, child, nullptr, signal) == 0;) {
    if (waitpid(child, &status, 0) < 0 || !WIFSTOPPED(status)) break;
    signal = (WSTOPSIG(status) & 0x7F) == SIGTRAP ? 0 : WSTOPSIG(status);
    __ptrace_syscall_info call{};
    ptrace(PTRACE_GET_SYSCALL_INFO, child, sizeof call, &call);
    const std::optional<FileCall> kind = call.op == PTRACE_SYSCALL_INFO_ENTRY ? Classify(call) : std::nullopt;
    if (!kind) continue;
    if (calls.size() == kill_at) {
      kill(child, SIGKILL);
      waitpid(child, &status, 0);
      return calls;
    }
    calls.push_back(*kind);
  }
  if (status != 0) Fail("wait status {} from: {}", status, command);
  if (calls.empty()) return std::nullopt;
  return calls;
}

}  // namespace doppio::testing
