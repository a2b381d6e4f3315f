// Finds the tool by the name it was called under, runs it, and turns an exception into one message and an exit status.

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>
#include <string>
#include <vector>

#include "base/command-line.h"
#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "base/version.h"
#include "cluster/ranks.h"
#include "nnet3bin/launcher/tool-table.h"

namespace doppio {
namespace {

constexpr std::string_view kLauncherName = "doppio";

std::string_view BaseName(std::string_view path) { return path.substr(path.find_last_of('/') + 1); }

void ListTools() {
  fmt::print("Doppio {}. Run a tool by its own name, or as: doppio <tool> [options] <arguments>\n\n", Version());
  for (const Tool& tool : AllTools()) fmt::print("{}\n", tool.name);
}

void Run(std::vector<std::string> arguments) {
  if (BaseName(arguments[0]) == kLauncherName) {
    if (arguments.size() == 1 || arguments[1].starts_with("--")) return ListTools();
    arguments.erase(arguments.begin());
  }
  const std::string name(BaseName(arguments[0]));
  SetProgramName(name);
  std::vector<std::string_view> names;
  for (const Tool& tool : AllTools()) {
    names.push_back(tool.name);
    if (tool.name != name) continue;
    CommandLine cli(std::move(arguments));
    return tool.run(cli);
  }
  Fail("Doppio has no tool called '{}'.{}", name, DidYouMean(name, names));
}

int RunAndFlush(std::vector<std::string> arguments) {
  int status = 0;
  try {
    Run(std::move(arguments));
  } catch (const ExitRequest& request) {
    status = request.status;
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) Fail("cannot write standard output: {}", SystemReason());
  return status;
}

int Report(const Error& error) {
  World().Abort(error);
  return error.exit_status();
}

}  // namespace
}  // namespace doppio

extern "C" int DoppioRunTool(int argc, char** argv) {
  using namespace doppio;
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which is reported.
  try {
    const int status = RunAndFlush({argv, argv + argc});
    if (status == 0) World().Leave();
    return status;
  } catch (const Error& error) {
    return Report(error);
  } catch (const std::bad_alloc&) {
    return Report(Error("out of memory"));
  } catch (const std::exception& error) {
    return Report(Error(error.what()));
  }
}
