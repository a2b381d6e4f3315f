// How Python calls the library: without the GIL, with errors as exceptions, and with the log going to `logging`.
//
// The library's threads never take the GIL. Their messages wait in a queue, which the calling thread empties.
#pragma once

#include <nanobind/nanobind.h>

#include <chrono>
#include <exception>
#include <optional>
#include <string>
#include <thread>
#include <type_traits>
#include <vector>

#include "base/context.h"
#include "base/error.h"
#include "base/flags.h"
#include "base/function-ref.h"
#include "native/values.h"

namespace doppio::python {

namespace nb = nanobind;

void TranslateErrors();

// It has the queue as its log. Having no GPU is an Error if one is wanted.
Context MakeContext(int threads = 1, bool gpu = false, bool run_commands = false);

// Needs the GIL.
void DeliverLog();

void RunReleased(const Context& context, FunctionRef<void()> body);

// Returns body(), which runs without the GIL and must touch no Python object.
template <typename Body>
auto Released(const Context& context, Body body) {
  if constexpr (std::is_void_v<decltype(body())>) {
    RunReleased(context, body);
  } else {
    std::optional<decltype(body())> result;
    RunReleased(context, [&] { result.emplace(body()); });
    return std::move(*result);
  }
}

// For the thread that called Released, from within its body.
void WithGil(FunctionRef<void()> body);

// Lets Ctrl-C through to long work that has released the GIL.
class Interrupts {
 public:
  // May be called at any rate and from any thread. Now and then, on the thread that made this, it runs Python's signal
  // handlers, and throws what they raise.
  void Poll();

 private:
  std::thread::id caller_ = std::this_thread::get_id();
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

// Applies "--some-name=value" for each. An error spells the names as keywords.
void ApplyOptions(const std::vector<Text>& options, Flags& flags);

void DefineModels(nb::module_& module);
void DefineStreams(nb::module_& module);
void DefineTexts(nb::module_& module);
void DefineArrays(nb::module_& module);
void DefineTables(nb::module_& module);
void DefineTraining(nb::module_& module);

}  // namespace doppio::python
