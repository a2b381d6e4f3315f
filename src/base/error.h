// Errors are exceptions. The code that finds a fault states the cause; its callers add the file, line or key on the
// way up; the launcher prints the result once.
#pragma once

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "base/message.h"

namespace doppio {

class Error : public std::exception {
 public:
  static constexpr int kDefaultExitStatus = 255;

  explicit Error(std::string message, Origin origin = {}, int exit_status = kDefaultExitStatus)
      : message_(std::move(message)), origin_(origin), exit_status_(exit_status) {}

  const char* what() const noexcept override { return message_.c_str(); }
  const Origin& origin() const { return origin_; }
  int exit_status() const { return exit_status_; }

  // Puts "<context>: " in front of the message, unless that begins with it already.
  void AddContext(std::string_view context);

 private:
  std::string message_;
  Origin origin_;
  int exit_status_;
};

// NaN or infinity came up in a computation. The trainer catches it to look for the cause.
class NumericalError : public Error {
 public:
  using Error::Error;
};

[[noreturn]] void ThrowError(Origin origin, int exit_status, fmt::string_view format, fmt::format_args args);

// Throws an Error. Say what was found and what was expected, then what to try.
template <typename... Args>
[[noreturn]] void Fail(Message<Args...> message, const Args&... args) {
  ThrowError(message.origin, Error::kDefaultExitStatus, message.text, fmt::make_format_args(args...));
}

// As Fail, for a tool that found nothing to work on. Kaldi's scripts expect exit status 1 for that.
template <typename... Args>
[[noreturn]] void FailNothingDone(Message<Args...> message, const Args&... args) {
  ThrowError(message.origin, 1, message.text, fmt::make_format_args(args...));
}

// For a handler: throws its exception again, with the context if it is an Error or a lack of memory.
[[noreturn]] void RethrowWithContext(std::string_view context);
[[noreturn]] void RethrowWithContext(std::string_view kind, std::string_view name);

// Returns body(). An Error from it gets "<context>: " in front, and running out of memory becomes such an Error.
template <typename Body>
decltype(auto) WithContext(std::string_view context, Body&& body) {
  try {
    return body();
  } catch (...) {
    RethrowWithContext(context);
  }
}

// The same with "<kind> '<name>': ", which is only formatted on failure.
template <typename Body>
decltype(auto) WithContext(std::string_view kind, std::string_view name, Body&& body) {
  try {
    return body();
  } catch (...) {
    RethrowWithContext(kind, name);
  }
}

// The system's words for the current errno.
std::string SystemReason();

}  // namespace doppio
