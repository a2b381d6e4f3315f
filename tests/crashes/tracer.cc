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

namespace fs = std::filesystem;

std::string PathOfDescriptor(const std::string& link) {
  std::error_code ignored;
  return fs::read_symlink(link, ignored);
}

// From an address in the child, made absolute.
std::string PathAt(pid_t child, uint64_t address) {
  std::string path;
  while (path.find('\0') == std::string::npos && path.size() < 4096) {
    const int64_t word = ptrace(PTRACE_PEEKDATA, child, address + path.size(), nullptr);
    path.append(reinterpret_cast<const char*>(&word), sizeof word);
  }
  path = path.substr(0, path.find('\0'));
  if (path.starts_with("/proc/self/")) return PathOfDescriptor(fmt::format("/proc/{}/{}", child, path.substr(11)));
  return (fs::path(PathOfDescriptor(fmt::format("/proc/{}/cwd", child))) / path).lexically_normal();
}

std::optional<FileCall> Classify(pid_t child, const __ptrace_syscall_info& call) {
  const auto path = [&](int argument) { return PathAt(child, call.entry.args[argument]); };
  const auto file = [&] { return PathOfDescriptor(fmt::format("/proc/{}/fd/{}", child, call.entry.args[0])); };
  switch (call.entry.nr) {
    case SYS_openat:
      return FileCall{(call.entry.args[2] & (O_CREAT | O_TRUNC)) != 0 ? FileCall::kCreate : FileCall::kOther, "",
                      path(1)};
    case SYS_write:
    case SYS_writev:
    case SYS_pwrite64:
      return FileCall{FileCall::kWrite, "", file()};
    case SYS_fsync:
    case SYS_fdatasync:
      return FileCall{FileCall::kSync, "", file()};
#ifdef SYS_rename  // Newer architectures have only the forms that end in "at".
    case SYS_rename:
      return FileCall{FileCall::kRename, path(0), path(1)};
    case SYS_unlink:
    case SYS_rmdir:
      return FileCall{FileCall::kRemove, "", path(0)};
    case SYS_mkdir:
#endif
    case SYS_mkdirat:
    case SYS_ftruncate:
      return FileCall{FileCall::kCreate};
    case SYS_renameat:
    case SYS_renameat2:
      return FileCall{FileCall::kRename, path(1), path(3)};
    case SYS_linkat:
      return FileCall{FileCall::kLink, path(1), path(3)};
    case SYS_unlinkat:
      return FileCall{FileCall::kRemove, "", path(1)};
    case SYS_read:
    case SYS_close:
    case SYS_exit_group:
      return FileCall{FileCall::kOther};
    default:
      return std::nullopt;
  }
}

}  // namespace

std::optional<std::vector<FileCall>> Trace(const std::string& folder, const std::string& command,
                                           const Disturbance& disturbance) {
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
    const std::optional<FileCall> kind = call.op == PTRACE_SYSCALL_INFO_ENTRY ? Classify(child, call) : std::nullopt;
    if (!kind) continue;
    if (calls.size() == disturbance.moment) {
      if (disturbance.action) disturbance.action();
      if (disturbance.signal != 0) kill(child, disturbance.signal);
      if (disturbance.signal == SIGKILL) {
        waitpid(child, &status, 0);
        return calls;
      }
    }
    calls.push_back(*kind);
  }
  if (status != 0 && disturbance.signal == 0) Fail("wait status {} from: {}", status, command);
  if (calls.empty()) return std::nullopt;
  return calls;
}

}  // namespace doppio::testing
