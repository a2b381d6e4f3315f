#include "native/calls.h"

#include <cxxabi.h>
#include <omp.h>
#include <pthread.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <mutex>
#include <utility>

#include "base/error.h"
#include "base/version.h"
#include "cudamatrix/device.h"

namespace doppio::python {
namespace {

struct LogQueue {
  std::mutex mutex;
  std::vector<std::pair<LogLevel, std::string>> lines;
};

// It is never destroyed, since a daemon thread may outlive the interpreter.
LogQueue& Queue() {
  static auto* const kQueue = new LogQueue;
  return *kQueue;
}

thread_local PyThreadState* released_state = nullptr;

// At exit, Python before 3.14 ends a daemon thread that wants the GIL by unwinding it, which would abort the process.
void ParkingAtExit(FunctionRef<void()> body) {
  try {
    body();
  } catch (abi::__forced_unwind&) {
    while (true) pause();
  }
}

std::exception_ptr FailureOf(FunctionRef<void()> body) {
  try {
    body();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

nb::object Legible(std::string_view text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

std::string WithKeywords(std::string message) {
  for (size_t at = 0; (at = message.find("--", at)) != std::string::npos;) {
    message.erase(at, 2);
    for (; at < message.size() && (std::isalnum(static_cast<unsigned char>(message[at])) || message[at] == '-'); ++at)
      message[at] = message[at] == '-' ? '_' : message[at];
  }
  return message;
}

// A child has only the thread that forked, and OpenMP would wait for ever for the rest of that thread's team.
void SurviveForks() {
  const auto before = [] {
    omp_pause_resource_all(omp_pause_soft);
    Queue().mutex.lock();
  };
  const auto after = [] { Queue().mutex.unlock(); };
  pthread_atfork(before, after, after);
}

}  // namespace

void TranslateErrors() {
  nb::register_exception_translator([](const std::exception_ptr& exception, void*) {
    try {
      std::rethrow_exception(exception);
    } catch (const Error& error) {
      const nb::object type =
          nb::module_::import_("doppio._errors").attr("BY_KIND")[nb::int_(static_cast<int>(error.kind()))];
      PyErr_SetObject(type.ptr(), Legible(error.what()).ptr());
    }
  });
}

Context MakeContext(int threads, bool gpu, bool run_commands) {
  constexpr int kMostThreads = 1024;
  if (threads < 0 || threads > kMostThreads)
    Fail(ErrorKind::kBadSetting, "`threads` is {}, but must be from 1 to {}, or 0 for all cores", threads,
         kMostThreads);
  Context context{.threads = threads, .run_commands = run_commands};
  context.log = [](LogLevel level, std::string_view text) {
    const std::lock_guard lock(Queue().mutex);
    Queue().lines.emplace_back(level, text);
  };
  if (!gpu) return context;
  const FoundGpu found = Released(context, [] { return OpenGpu(); });
  if (found.gpu == nullptr) Fail(ErrorKind::kDevice, "there is no GPU to use, since {}", found.why_not);
  context.gpu = found.gpu;
  return context;
}

void DeliverLog() {
  std::unique_lock lock(Queue().mutex);
  const auto lines = std::exchange(Queue().lines, {});
  lock.unlock();
  for (const auto& [level, text] : lines) {
    const char* method = level == LogLevel::kDetail ? "debug" : level == LogLevel::kInfo ? "info" : "warning";
    nb::module_::import_("logging").attr("getLogger")("doppio").attr(method)(Legible(text));
  }
}

void RunReleased(const Context& context, FunctionRef<void()> body) {
  released_state = PyEval_SaveThread();
  const std::exception_ptr failure = FailureOf([&] {
    const ContextScope scope(context);
    body();
  });
  ParkingAtExit([] {
    PyEval_RestoreThread(released_state);
    DeliverLog();
  });
  if (failure) std::rethrow_exception(failure);
}

void WithGil(FunctionRef<void()> body) {
  const std::exception_ptr failure = FailureOf([&] {
    ParkingAtExit([&] {
      PyEval_RestoreThread(released_state);
      body();
    });
  });
  released_state = PyEval_SaveThread();
  if (failure) std::rethrow_exception(failure);
}

void Interrupts::Poll() {
  if (std::this_thread::get_id() != caller_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now - last_ < std::chrono::milliseconds(200)) return;
  last_ = now;
  WithGil([] {
    DeliverLog();
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
  });
}

void ApplyOptions(const std::vector<Text>& options, Flags& flags) {
  try {
    for (const Text& option : options) flags.Apply(option.bytes);
    flags.Finish();
  } catch (const Error& error) {
    Fail(ErrorKind::kBadSetting, "{}", WithKeywords(error.what()));
  }
}

NB_MODULE(_native, module) {
  nb::set_leak_warnings(false);  // A model that is alive at exit is no fault.
  TranslateErrors();
  SurviveForks();
  module.def("version", [] { return Text{std::string(Version())}; });
  DefineStreams(module);
  DefineModels(module);
  DefineTexts(module);
  DefineArrays(module);
  DefineTables(module);
  DefineTraining(module);
}

}  // namespace doppio::python
