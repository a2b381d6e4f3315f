// Runs one component in training mode, on one thread, for the scripts beside this file.
//
//   run-component time <frames> <sequences> <shortest length> <config keys>
//       prints the median processor seconds of a plain copy, a forward pass, one in place if it can be, and a backward
//       pass
//   run-component apply <matrix-in> <matrix-out> <seed> <config keys>

#include <algorithm>
#include <cstring>
#include <ctime>

#include "base/context.h"
#include "base/error.h"
#include "cudamatrix/cu-matrix.h"
#include "cudamatrix/elementwise.h"
#include "io/file.h"
#include "nnet3/component/registry.h"
#include "nnet3/plan/request.h"

namespace doppio {
namespace {

// The cases take turns, so that all meet the same state of the machine.
void PrintMedians(const std::vector<FunctionRef<void()>>& cases) {
  constexpr int kRepeats = 41;
  std::vector<std::vector<double>> seconds(cases.size());
  for (int repeat = 0; repeat < kRepeats; ++repeat) {
    for (size_t i = 0; i < cases.size(); ++i) {
      const std::clock_t start = std::clock();
      cases[i]();
      seconds[i].push_back(static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    }
  }
  for (std::vector<double>& times : seconds) {
    std::sort(times.begin(), times.end());
    fmt::print("{:g}\n", times[kRepeats / 2]);
  }
}

Batch BatchOf(const std::vector<int32_t>& times, int32_t sequences, RowMask mask = {}) {
  return {.sequences = sequences, .times = times, .mask = mask, .input_times = times, .input_mask = mask};
}

// The lengths are evenly spaced from the shortest to all frames.
RowMask PaddingOf(Shape shape, int32_t shortest, Arena& arena) {
  std::vector<uint8_t> valid;
  for (int32_t f = 0; f < shape.frames; ++f) {
    for (int32_t n = 0; n < shape.sequences; ++n) {
      valid.push_back(f < shortest + (shape.frames - shortest) * (n + 1) / shape.sequences ? 1 : 0);
    }
  }
  const int64_t padding = std::count(valid.begin(), valid.end(), 0);
  return padding == 0 ? RowMask() : RowMask{arena.Keep(valid).data(), shape.sequences, padding};
}

void Time(const Component& component, int32_t frames, int32_t sequences, int32_t shortest) {
  const Shape shape{frames, sequences, component.InputDim()};
  if (component.OutputDim() != shape.cols) Fail("the component must keep the dimension");
  Arena arena;
  const CuSubMatrix in = arena.Matrix(shape);
  const CuSubMatrix out = arena.Matrix(shape);
  Fill(1, in);
  const std::vector<int32_t> times = nnet3::Times(0, frames);
  Batch batch = BatchOf(times, sequences, PaddingOf(shape, shortest, arena));
  std::any memo = component.NewMemo(batch, arena);
  const auto forward = [&](ConstCuSubMatrix from) {
    batch.random = batch.random.Fork(1);
    component.Forward(batch, {&from, 1}, out, memo);
  };
  PrintMedians({[&] { std::memcpy(out.data(), in.data(), shape.size() * sizeof(float)); }, [&] { forward(in); },
                [&] {
                  if (component.traits().in_place) forward(out);
                },
                [&] { component.Backward(batch, {.out_deriv = in, .in_deriv = out}, memo); }});
}

void Apply(const Component& component, const std::string& source, const std::string& target, int32_t seed) {
  const CuMatrix in(ReadObject<Matrix>(source), 1);
  if (in.shape().cols != component.InputDim()) Fail("{} does not have the component's dimension", source);
  const std::vector<int32_t> times = nnet3::Times(0, in.shape().frames);
  Batch batch = BatchOf(times, 1);
  batch.random = RandomStream(seed);
  Arena arena;
  std::any memo = component.NewMemo(batch, arena);
  const ConstCuSubMatrix view = in.View();
  const CuSubMatrix out = arena.Matrix(batch.OutputShape(component.OutputDim()));
  component.Forward(batch, {&view, 1}, out, memo);
  WriteObject(target, Download(out), false);
}

void Run(const std::vector<std::string>& args) {
  if (args.size() != 5 || (args[0] != "time" && args[0] != "apply")) Fail("see the head of run-component.cc for usage");
  const Context context{.threads = 1};
  const ContextScope scope(context);
  ParameterRandom random(0);
  const auto component = MakeComponent(ParseConfigText("component name=c " + args[4], "the keys")[0], random);
  if (args[0] == "apply") return Apply(*component, args[1], args[2], std::stoi(args[3]));
  Time(*component, std::stoi(args[1]), std::stoi(args[2]), std::stoi(args[3]));
}

}  // namespace
}  // namespace doppio

int main(int argc, char** argv) {
  try {
    doppio::Run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    fmt::print(stderr, "ERROR (run-component) {}\n", error.what());
    return 1;
  }
}
