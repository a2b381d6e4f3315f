// Log lines on standard error, in the shape that Kaldi's scripts parse:
//   LEVEL (tool[version]:Function():folder/file.cc:line) text
// Kaldi prints six significant digits, which is "{:g}".
#pragma once

#include <string_view>

#include "base/error.h"
#include "base/message.h"

namespace doppio {

void SetProgramName(std::string_view name);
void SetVerbosity(int level);
int Verbosity();

void WriteLogLine(std::string_view level, Origin origin, fmt::string_view format, fmt::format_args args);
void LogError(const Error& error);

template <typename... Args>
void Log(Message<Args...> message, const Args&... args) {
  WriteLogLine("LOG", message.origin, message.text, fmt::make_format_args(args...));
}

// For the few lines that scripts recognise by the function and file that Kaldi prints in front of them.
template <typename... Args>
void LogAs(Origin origin, Message<Args...> message, const Args&... args) {
  WriteLogLine("LOG", origin, message.text, fmt::make_format_args(args...));
}

template <typename... Args>
void Warn(Message<Args...> message, const Args&... args) {
  WriteLogLine("WARNING", message.origin, message.text, fmt::make_format_args(args...));
}

// Printed when --verbose is at least `level`.
template <typename... Args>
void VLog(int level, Message<Args...> message, const Args&... args) {
  if (level > Verbosity()) return;
  WriteLogLine(fmt::format("VLOG[{}]", level), message.origin, message.text, fmt::make_format_args(args...));
}

}  // namespace doppio
