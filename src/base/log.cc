#include "base/log.h"

#include <array>
#include <cstdio>
#include <string>

#include "base/version.h"

namespace doppio {
namespace {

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

std::string_view ProgramName() {
  const std::string& tool = CurrentContext().tool;
  return tool.empty() ? std::string_view("doppio") : tool;
}

// In one write, so that the stages of a pipe do not interleave.
void WriteToStandardError(const std::string& line) { std::fwrite(line.data(), 1, line.size(), stderr); }

}  // namespace

void WriteLogLine(LogLevel level, int detail, Origin origin, fmt::string_view format, fmt::format_args args) {
  if (Verbosity() < 0 && level == LogLevel::kInfo) return;
  const std::string text = RenderMessage(format, args);
  if (const LogSink& sink = CurrentContext().log) return sink(level, text);
  constexpr std::array<const char*, 3> kNames{"ERROR", "WARNING", "LOG"};
  const std::string name =
      level == LogLevel::kDetail ? fmt::format("VLOG[{}]", detail) : kNames[static_cast<size_t>(level)];
  WriteToStandardError(fmt::format("{} ({}[{}]:{}():{}:{}) {}\n", name, ProgramName(), Version(),
                                   ShortFunction(origin.function), ShortPath(origin.file), origin.line, text));
}

void LogError(const Error& error) {
  const std::string_view text = error.what();
  if (Verbosity() > 0 || CurrentContext().log)
    return WriteLogLine(LogLevel::kError, 0, error.origin(), "{}", fmt::make_format_args(text));
  WriteToStandardError(fmt::format("ERROR ({}) {}\n", ProgramName(), text));
}

}  // namespace doppio
