#include <array>
#include <utility>

#include "base/log.h"
#include "fit/fit.h"
#include "native/calls.h"

namespace doppio::python {
namespace {

// Passes a run's progress to Python. Ctrl-C that would lose steps waits for the next checkpoint, unless it comes twice.
class Follower {
 public:
  // Ctrl-C also ends the commands of a wav.scp, and the run would take their recordings for lost, so it cannot wait.
  Follower(nb::handle callback, bool may_wait) : callback_(callback), may_wait_(may_wait) {}

  // Needs the GIL.
  void Follow(const fit::Progress& progress) {
    constexpr std::array kStages{"reading", "cutting", "training", "aligning", "graph", "checkpoint"};
    if (progress.stage == fit::Stage::kTraining) unsaved_ = true;
    if (progress.stage == fit::Stage::kCheckpoint) unsaved_ = false;
    try {
      if (PyErr_CheckSignals() != 0) throw nb::python_error();
      DeliverLog();
      callback_(kStages.at(static_cast<size_t>(progress.stage)), progress.share, Text{progress.text}, progress.epoch,
                progress.train_objective, progress.valid_objective, progress.word_error_rate);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_KeyboardInterrupt) || !unsaved_ || !may_wait_ || postponed_) throw;
      postponed_ = std::current_exception();
      Warn("Stopping at the next checkpoint. Press Ctrl-C again to stop now, and lose the steps since the last one");
      DeliverLog();
    }
    if (postponed_ && !unsaved_) std::rethrow_exception(postponed_);
  }

 private:
  nb::handle callback_;
  bool may_wait_;
  bool unsaved_ = false;
  std::exception_ptr postponed_;
};

void RunFit(const std::vector<std::filesystem::path>& corpora, const std::filesystem::path& folder,
            const std::vector<Text>& given, const nb::callable& callback, int threads, bool gpu, bool run_commands) {
  if (corpora.empty()) Fail(ErrorKind::kBadSetting, "there is no corpus to train on");
  Follower follower(callback, !run_commands);
  Released(MakeContext(threads, gpu, run_commands), [&] {
    fit::FitOptions options;
    Flags flags;
    options.Declare(flags);
    ApplyOptions(given, flags);
    options.watcher = [&](const fit::Progress& progress) { WithGil([&] { follower.Follow(progress); }); };
    fit::Fit(options, std::vector<std::string>(corpora.begin(), corpora.end()), folder);
  });
}

}  // namespace

void DefineTraining(nb::module_& module) {
  using namespace nb::literals;
  module.def("fit", RunFit, "corpora"_a, "folder"_a, "options"_a, "callback"_a, "threads"_a, "gpu"_a, "run_commands"_a);
}

}  // namespace doppio::python
