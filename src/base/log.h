// Messages go to the current context's sink. Without one they go to standard error, as Kaldi's scripts parse them:
//   LEVEL (tool[version]:Function():folder/file.cc:line) text
// Kaldi prints six significant digits, which is "{:g}".
#pragma once

#include <string_view>

#include "base/context.h"
#include "base/error.h"
#include "base/message.h"

namespace doppio {

inline int Verbosity() { return CurrentContext().verbosity; }

// `detail` is the least verbosity at which a kDetail line shows.
void WriteLogLine(LogLevel level, int detail, Origin origin, fmt::string_view format, fmt::format_args args);
void LogError(const Error& error);

template <typename... Args>
void Log(Message<Args...> message, const Args&... args) {
  WriteLogLine(LogLevel::kInfo, 0, message.origin, message.text, fmt::make_format_args(args...));
}

// For the few lines that scripts recognise by the function and file that Kaldi prints in front of them.
template <typename... Args>
void LogAs(Origin origin, Message<Args...> message, const Args&... args) {
  WriteLogLine(LogLevel::kInfo, 0, origin, message.text, fmt::make_format_args(args...));
}

template <typename... Args>
void Warn(Message<Args...> message, const Args&... args) {
  WriteLogLine(LogLevel::kWarning, 0, message.origin, message.text, fmt::make_format_args(args...));
}

// Printed when the verbosity is at least `level`.
template <typename... Args>
void VLog(int level, Message<Args...> message, const Args&... args) {
  if (level > Verbosity()) return;
  WriteLogLine(LogLevel::kDetail, level, message.origin, message.text, fmt::make_format_args(args...));
}

}  // namespace doppio
