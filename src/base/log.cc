#include "base/log.h"

#include <cstdio>
#include <string>

#include "base/version.h"

namespace doppio {
namespace {

struct LogSettings {
  std::string program = "doppio";
  int verbosity = 0;
};

LogSettings& Settings() {
  static LogSettings settings;
  return settings;
}

// "folder/file.cc", wherever the source tree was.
std::string_view ShortPath(std::string_view path) {
  const size_t last = path.rfind('/');
  if (last == std::string_view::npos || last == 0) return path;
  return path.substr(path.rfind('/', last - 1) + 1);
}

// Scripts split log lines at spaces, so the prefix must have none; lambdas and templates have unruly names.
std::string_view ShortFunction(std::string_view function) {
  return function.starts_with("operator") ? "operator" : function.substr(0, function.find_first_of("< "));
}

}  // namespace

void SetProgramName(std::string_view name) { Settings().program = name; }
void SetVerbosity(int level) { Settings().verbosity = level; }
int Verbosity() { return Settings().verbosity; }

void WriteLogLine(std::string_view level, Origin origin, fmt::string_view format, fmt::format_args args) {
  if (Verbosity() < 0 && level == "LOG") return;
  const std::string line =
      fmt::format("{} ({}[{}]:{}():{}:{}) {}\n", level, Settings().program, Version(), ShortFunction(origin.function),
                  ShortPath(origin.file), origin.line, fmt::vformat(format, args));
  std::fwrite(line.data(), 1, line.size(), stderr);  // One write, so that the stages of a pipe do not interleave.
}

void LogError(const Error& error) {
  if (Verbosity() > 0) {
    const std::string_view text = error.what();
    return WriteLogLine("ERROR", error.origin(), "{}", fmt::make_format_args(text));
  }
  const std::string line = fmt::format("ERROR ({}) {}\n", Settings().program, error.what());
  std::fwrite(line.data(), 1, line.size(), stderr);
}

}  // namespace doppio
