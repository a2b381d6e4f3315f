// The timings of "make gpu-check". Each is the median of several runs, in wall-clock time until the card is idle.
//
//   time-gpu [options] step <config> <context>      prints the seconds of one training step
//   time-gpu [options] launches <config> <context>  prints a step's mean and most kernels, and its most submissions
//   time-gpu [options] kernels                      prints the tables for cuDNN, SpecAugment and reversal

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/device.h"
#include "cudamatrix/device/gpu.h"
#include "cudamatrix/device/report.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/memory.h"
#include "cudamatrix/products.h"
#include "cudamatrix/reverse.h"
#include "cudamatrix/spec-augment.h"
#include "made-up-training.h"
#include "nnet3bin/common/command-line.h"
#include "nnet3bin/train/training-flags.h"

namespace doppio {
namespace {

struct Sizes {
  int32_t sequences = 128;
  int32_t frames = 150;
  int32_t width = 1536;
  int32_t repeats = 8;
};

Sizes sizes;

// By then natural gradient no longer updates in every step, and each kind of step has been captured.
constexpr int32_t kStepsToSettle = 32;

// The first run warms up. A run makes several calls, so that one wait for the card is a small part of it.
double Seconds(FunctionRef<void()> call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> seconds;
  for (int32_t run = 0; run <= sizes.repeats; ++run) {
    Synchronize();
    const Clock::time_point start = Clock::now();
    for (int32_t i = 0; i < sizes.repeats; ++i) call();
    Synchronize();
    if (run > 0) seconds.push_back(std::chrono::duration<double>(Clock::now() - start).count() / sizes.repeats);
  }
  std::sort(seconds.begin(), seconds.end());
  return seconds[seconds.size() / 2];
}

void TimeStep(MadeUpTraining& training) {
  for (int32_t step = 0; step < kStepsToSettle; ++step) training.Step();
  fmt::print("{:g}\n", Seconds([&] { training.Step(); }));
  cudamatrix::LogDeviceReport();
}

// Natural gradient updates in every fourth step, so steps differ.
void CountLaunches(MadeUpTraining& training) {
  constexpr int32_t kSteps = 16;
  for (int32_t step = 0; step < kStepsToSettle; ++step) training.Step();
  const int64_t before = ActiveGpu()->Counts().kernels;
  int64_t most_kernels = 0;
  int64_t most_submissions = 0;
  for (int32_t step = 0; step < kSteps; ++step) {
    const cudamatrix::GpuCounts start = ActiveGpu()->Counts();
    training.Step();
    most_kernels = std::max(most_kernels, ActiveGpu()->Counts().kernels - start.kernels);
    most_submissions = std::max(most_submissions, ActiveGpu()->Counts().submissions - start.submissions);
  }
  fmt::print("{} {} {}\n", (ActiveGpu()->Counts().kernels - before) / kSteps, most_kernels, most_submissions);
}

void TimeLayer(int32_t in, int32_t out, int32_t dilation, int32_t stride) {
  constexpr int32_t kTaps = 2;
  const int32_t frames = sizes.frames / stride;
  Arena arena;
  const CuSubMatrix x = arena.Matrix({frames * stride + dilation, sizes.sequences, in});
  const CuSubMatrix y = arena.Matrix({frames, sizes.sequences, out});
  const CuSubMatrix weights = arena.Matrix(out, kTaps * in);
  const std::array derivs{x.Frames(0, frames, stride), x.Frames(dilation, frames, stride)};
  const std::array<ConstCuSubMatrix, kTaps> pieces{derivs[0], derivs[1]};
  const auto row = [&](std::string_view pass, FunctionRef<void()> call) {
    ActiveGpu()->Configure({.cudnn = CudnnUse::kNever});
    const double gemms = Seconds(call);
    const int64_t gemm_bytes = ActiveGpu()->Counts().scratch_bytes;
    ActiveGpu()->Configure({.deterministic = true});
    const double cudnn = Seconds(call);
    const int64_t cudnn_bytes = ActiveGpu()->Counts().scratch_bytes;
    const cudamatrix::LayerPath path = ActiveGpu()->Paths().at(0);
    ActiveGpu()->Configure({});
    call();
    const cudamatrix::LayerPath chosen = ActiveGpu()->Paths().at(0);
    fmt::print("| {}x{} -> {}, dilation {}, stride {} | {} | {:.3f} | {} | {} | {} | {} ({}) |\n", kTaps, in, out,
               dilation, stride, pass, 1e3 * gemms, path.on_cudnn ? fmt::format("{:.3f}", 1e3 * cudnn) : path.reason,
               FormatBytes(static_cast<double>(gemm_bytes)), FormatBytes(static_cast<double>(cudnn_bytes)),
               chosen.on_cudnn ? "cuDNN" : "GEMMs", chosen.reason);
  };
  row("forward", [&] { AffineForward(pieces, weights, {}, y); });
  row("backward-data", [&] { SplicedBackward(y, weights, false, derivs); });
  row("backward-filter", [&] { AddAffineGradient(y, pieces, weights); });
}

// The loop is given its masks, and fills each with one launch, as code that masks slice by slice does.
void TimeSpecAugment() {
  const Shape shape{8 * sizes.frames, sizes.sequences / 2, 80};
  const SpecAugmentRule rule{.frequency = {2, 1, 27}, .time = {10, 0.05F}};
  Arena arena;
  const CuSubMatrix features = arena.Matrix(shape);
  const size_t each = rule.IntervalsPerSequence();
  const SpecAugmentDraws draws{arena.Array<SpecAugmentDraws::Sequence>(shape.sequences),
                               arena.Array<SpecAugmentDraws::Interval>(shape.sequences * each)};
  const double ours = Seconds([&] { SpecAugment(rule, RandomStream(1), features, {}, draws, features); });
  const std::vector<SpecAugmentDraws::Interval> masks = Download(draws.intervals);
  const double loop = Seconds([&] {
    for (size_t i = 0; i < masks.size(); ++i) {
      const CuSubMatrix own = features.Sequences(static_cast<int32_t>(i / each), 1);
      const auto [begin, end] = masks[i];
      const bool is_band = static_cast<int32_t>(i % each) < rule.frequency.masks;
      Fill(0, is_band ? own.Cols(begin, end - begin) : own.Frames(begin, end - begin));
    }
  });
  fmt::print("SpecAugment, {} x {} x {}: {:.3f} ms; a launch per mask {:.3f} ms; {:.1f}x\n", shape.sequences,
             shape.frames, shape.cols, 1e3 * ours, 1e3 * loop, loop / ours);
}

void TimeReversal() {
  const Shape shape{4 * sizes.frames, sizes.sequences, sizes.width / 3};
  Arena arena;
  const CuSubMatrix in = arena.Matrix(shape);
  const CuSubMatrix out = arena.Matrix(shape);
  const Partners partners(arena.Array<int32_t>(shape.rows()).data(), {shape.frames, shape.sequences, 1});
  const std::span<const int32_t> frames = arena.Keep(nnet3::Times(0, shape.frames));
  FindPartners({}, partners);
  const double ours = Seconds([&] { ReverseSequences(partners, frames, in, out); });
  const double copy = Seconds([&] { ActiveGpu()->CopyBytes(in.data(), out.data(), shape.size() * sizeof(float)); });
  fmt::print("Reversal, {} x {} x {}: {:.3f} ms; a device copy {:.3f} ms; {:.0f}% of its speed\n", shape.sequences,
             shape.frames, shape.cols, 1e3 * ours, 1e3 * copy, 100 * copy / ours);
}

void TimeKernels() {
  fmt::print("| Layer | Pass | GEMMs, ms | cuDNN, ms | GEMMs' scratch | cuDNN's scratch | auto chooses |\n");
  fmt::print("|---|---|---|---|---|---|---|\n");
  for (const auto& [dilation, stride] : {std::pair{1, 1}, {3, 1}, {3, 3}}) {
    TimeLayer(sizes.width, sizes.width / 8, dilation, stride);
    TimeLayer(sizes.width / 8, sizes.width, dilation, stride);
  }
  fmt::print("\n");
  TimeSpecAugment();
  TimeReversal();
}

void TimeGpu(nnet3bin::CommandLine& cli) {
  TrainerOptions options{.print_interval = 1000};
  cli.Usage("Times the GPU back end.", "time-gpu kernels");
  nnet3bin::Declare(cli, options);
  cli.Add(sizes.sequences, "sequences", "Of a minibatch").AtLeast(2);
  cli.Add(sizes.frames, "frames", "Of a sequence").AtLeast(6);
  cli.Add(sizes.width, "width", "Of the layers in the table").AtLeast(24);
  cli.Add(sizes.repeats, "repeats", "Runs, and calls in each").Positive();
  const std::vector<std::string> arguments =
      cli.ParseBetween(1, 3, "kernels | step <config> <context> | launches <config> <context>");
  if (ActiveGpu() == nullptr) Fail("there is no GPU to time");
  if (arguments.size() == 3 && (arguments[0] == "step" || arguments[0] == "launches")) {
    MadeUpTraining training(options, arguments[1], std::stoi(arguments[2]), sizes.sequences, sizes.frames);
    return arguments[0] == "step" ? TimeStep(training) : CountLaunches(training);
  }
  if (arguments[0] != "kernels") Fail("expected 'kernels', or 'step' or 'launches' with a config and a context");
  TimeKernels();
}

}  // namespace
}  // namespace doppio

int main(int argc, char** argv) {
  try {
    doppio::Context context{.tool = "time-gpu"};
    const doppio::ContextScope scope(context);
    doppio::nnet3bin::CommandLine cli({argv, argv + argc}, context);
    doppio::TimeGpu(cli);
  } catch (const doppio::nnet3bin::ExitRequest& request) {
    return request.status;
  } catch (const std::exception& error) {
    fmt::print(stderr, "ERROR (time-gpu) {}\n", error.what());
    return 1;
  }
}
