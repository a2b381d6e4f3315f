// Finds the tool by the name it was called under, runs it, and turns an exception into one message and an exit status.

#include <csignal>
#include <cstdio>
#include <new>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/text.h"
#include "base/version.h"
#include "io/staged-file.h"
#include "nnet3bin/common/command-line.h"
#include "nnet3bin/common/context-flags.h"
#include "nnet3bin/launcher/tool-table.h"
#include "train/distributed.h"

namespace doppio::nnet3bin {
namespace {

constexpr std::string_view kLauncherName = "doppio";

std::string_view BaseName(std::string_view path) { return path.substr(path.find_last_of('/') + 1); }

void ListTools() {
  fmt::print("Doppio {}. Run a tool by its own name, or as: doppio <tool> [options] <arguments>\n\n", Version());
  for (const Tool& tool : AllTools()) fmt::print("{}\n", tool.name);
}

void TidyUpAndDie(int signal_number) {
  if (io::PostponeSignal(signal_number)) return;
  io::RemoveHiddenFiles();
  std::signal(signal_number, SIG_DFL);
  std::raise(signal_number);
}

void HandleSignals() {
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which is reported.
  std::signal(SIGCHLD, SIG_DFL);  // A parent may have left it ignored, which hides how commands end.
  for (const int signal_number : {SIGHUP, SIGINT, SIGQUIT, SIGPIPE, SIGALRM, SIGTERM, SIGUSR1, SIGUSR2, SIGXCPU}) {
    struct sigaction current {};
    sigaction(signal_number, nullptr, &current);
    if (current.sa_handler == SIG_DFL) std::signal(signal_number, TidyUpAndDie);
  }
}

void Run(std::vector<std::string> arguments, Context& context) {
  if (BaseName(arguments[0]) == kLauncherName) {
    if (arguments.size() == 1 || arguments[1].starts_with("--")) return ListTools();
    arguments.erase(arguments.begin());
  }
  const std::string name(BaseName(arguments[0]));
  context.tool = name;
  context.run_commands = CommandsByEnvironment().value_or(true);
  context.commands_forbidden = !context.run_commands;
  std::vector<std::string_view> names;
  for (const Tool& tool : AllTools()) {
    names.push_back(tool.name);
    if (tool.name != name) continue;
    CommandLine cli(std::move(arguments), context);
    return tool.run(cli);
  }
  Fail("Doppio has no tool called '{}'.{}", name, DidYouMean(name, names));
}

int RunAndFlush(std::vector<std::string> arguments, Context& context) {
  int status = 0;
  try {
    Run(std::move(arguments), context);
  } catch (const ExitRequest& request) {
    status = request.status;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    Fail(SystemKind(), "cannot write standard output: {}", SystemReason());
  return status;
}

int Report(const Error& error) {
  train::AbortRanks(error);
  return error.exit_status();
}

}  // namespace
}  // namespace doppio::nnet3bin

extern "C" int DoppioRunTool(int argc, char** argv) {
  using namespace doppio;
  nnet3bin::HandleSignals();
  Context context{.tool = std::string(nnet3bin::kLauncherName)};
  const ContextScope scope(context);
  try {
    const int status = nnet3bin::RunAndFlush({argv, argv + argc}, context);
    if (status == 0) train::LeaveRanks();
    return status;
  } catch (const Error& error) {
    return nnet3bin::Report(error);
  } catch (const std::bad_alloc&) {
    return nnet3bin::Report(Error("out of memory", ErrorKind::kOutOfMemory));
  } catch (const std::exception& error) {
    return nnet3bin::Report(Error(error.what()));
  }
}
