#include "cudamatrix/cuda/convolution.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdlib>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>

#include "base/log.h"
#include "base/text.h"
#include "cudamatrix/activations.h"
#include "cudamatrix/cuda/queue.h"
#include "cudamatrix/cuda/runtime.h"
#include "cudamatrix/device.h"
#include "cudamatrix/device/report.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "cudamatrix/precision.h"

namespace doppio::cuda {
namespace {

using OnGemms = FunctionRef<void(const SplicedProduct&)>;

constexpr int32_t kGemms = -1;  // In place of an algorithm.

struct Choice {
  int32_t algorithm = kGemms;
  std::string reason;
};

// For one exact shape.
struct Route {
  Choice choice;
  std::shared_ptr<const CudnnConvolution> cudnn;
  size_t workspace = 0;
  bool refuses_bias = false;
  int64_t proof = 0;  // Once cuDNN has run it with this algorithm, a number that no other route has.
};

struct Memory {
  std::map<Convolution, Choice> timed;  // By rounded sizes, so that varying lengths are not timed again and again.
  std::map<Convolution, Route> routes;
  std::map<std::tuple<std::string, Direction, int32_t, int32_t>, cudamatrix::LayerPath> paths;
};

Memory& Remembered() {
  static auto* const memory = new Memory;  // Never destroyed, since cuDNN may be unloaded first.
  return *memory;
}

// cuDNN's faster kernels need this, and it may refuse a tensor without it as a bad parameter.
bool IsAligned(ConstCuSubMatrix view) { return reinterpret_cast<uintptr_t>(view.data()) % 16 == 0; }

// Fills in the convolution, or returns why there is none.
const char* Recognize(const SplicedProduct& p, Convolution& c) {
  const ConstCuSubMatrix first = p.x[0];
  const int64_t frame = int64_t{first.sequences()} * cudamatrix::AsFloats(first).cols();
  const auto floats_between = [&](size_t k) {  // The pieces need not lie in one allocation.
    return (reinterpret_cast<intptr_t>(p.x[k].data()) - reinterpret_cast<intptr_t>(p.x[k - 1].data())) /
           static_cast<intptr_t>(sizeof(float));
  };
  const int64_t step = floats_between(1);
  for (size_t k = 1; k < p.x.size(); ++k) {
    if (p.x[k].shape() != first.shape() || p.x[k].row_stride() != first.row_stride() ||
        p.x[k].frame_stride() != first.frame_stride() || p.x[k].type() != first.type()) {
      return "its inputs are not offsets of one matrix";
    }
    if (floats_between(k) != step || step == 0) return "its offsets are not evenly spaced";
  }
  if (first.frames() < 2) return "it runs on one frame";
  if (!IsPacked(first.Frames(0, 1)) || first.frame_stride() <= 0 || first.frame_stride() % frame != 0) {
    return "its rows are not packed";
  }
  // Pieces that do not reach each other may be two matrices, with anything in between.
  if (step % frame != 0 || std::abs(step) > (first.frames() - 1) * first.frame_stride()) {
    return "its inputs do not overlap";
  }
  if (!IsAligned(first) || !IsAligned(p.x.back())) return "its rows are not aligned to 16 bytes";
  if (first.is_bf16() && p.y.cols() % 2 != 0) return "it has an odd number of outputs, in bf16";
  c = {.direction = p.direction,
       .channels = first.cols(),
       .outputs = p.y.cols(),
       .taps = static_cast<int32_t>(p.x.size()),
       .stride = static_cast<int32_t>(first.frame_stride() / frame),
       .dilation = static_cast<int32_t>(std::abs(step) / frame),
       .flipped = step < 0,
       .tensor_cores = ActivePrecision() != Precision::kFp32,
       .bf16 = first.is_bf16(),
       .biased = !p.ending.bias.empty(),
       .out_frames = first.frames(),
       .sequences = first.sequences()};
  return nullptr;
}

float* ImageOf(const SplicedProduct& p, const Convolution& c) {
  return Writable(c.flipped ? p.x.back() : p.x.front()).data();
}

// cuDNN may refuse a convolution only when it is asked to run it, so the first time does not wait in the queue.
bool Convolve(Route& route, ConvolutionTensors tensors, float beta) {
  void* const workspace = route.workspace > 0 ? ScratchBytes(Scratch::kWorkspace, route.workspace) : nullptr;
  const auto run = [=, cudnn = route.cudnn, algorithm = route.choice.algorithm, bytes = route.workspace] {
    return cudnn->Run(algorithm, tensors, beta, workspace, bytes);
  };
  if (route.proof == 0) {
    SubmitQueued();
    if (!run()) return false;
    route.proof = ++Counts().submissions;
    ++Counts().kernels;
  } else {
    QueueCall({KeyOf('C', route.proof, beta, tensors.bias != nullptr),
               {tensors.x, tensors.w, tensors.y, workspace, tensors.bias},
               [run] {
                 if (!run()) FailIn("a convolution", "cuDNN refuses what it ran before");
               }});
  }
  ++Counts().convolutions;
  return true;
}

// In one pass over y where cuDNN can do that.
bool ConvolveWithBias(Route& route, ConvolutionTensors tensors, ConstCuSubVector bias, CuSubMatrix y) {
  if (route.choice.algorithm == 0 && !route.refuses_bias) {
    const ConstCuSubMatrix typed = InType(AsRow(bias), y.type(), Scratch::kBias);
    if (IsAligned(typed) && Convolve(route, {tensors.x, tensors.w, tensors.y, typed.data()}, 0)) return true;
  }
  if (!std::exchange(route.refuses_bias, true)) route.proof = 0;
  CopyScaled(1, Repeated(bias, y.shape()), y);
  return Convolve(route, tensors, 1);
}

// The three tensors have the type of the image, and no gaps. A filter or an output that differs goes through a copy.
bool RunOnCudnn(const SplicedProduct& p, const Convolution& c, Route& route) {
  const ElementType type = p.x[0].type();
  const auto tensor = [&](ConstCuSubMatrix view, bool is_result, Scratch scratch) {
    if (!is_result) view = InType(view, type, scratch);
    if (view.type() == type && IsPacked(view) && IsAligned(view)) return Writable(view);
    const CuSubMatrix copy = ScratchMatrix(scratch, view.shape(), type);
    if (!is_result) CopyScaled(1, view, copy);
    return copy;
  };
  const bool forward = p.direction == Direction::kForward;
  const CuSubMatrix w = tensor(p.w, p.direction == Direction::kBackwardFilter, Scratch::kWeights);
  const CuSubMatrix y = tensor(p.y, forward, Scratch::kRows);
  const ConvolutionTensors tensors{ImageOf(p, c), w.data(), y.data()};
  if (p.direction == Direction::kBackwardData) {
    if (p.beta == 0) Fill(0, cudamatrix::AsFloats(Writable(p.x[0])));
    return Convolve(route, tensors, 1);
  }
  const CuSubMatrix made = forward ? y : w;
  const CuSubMatrix result = Writable(forward ? p.y : p.w);
  const bool direct = made.data() == result.data();
  if (!(c.biased ? ConvolveWithBias(route, tensors, p.ending.bias, y) : Convolve(route, tensors, direct ? p.beta : 0)))
    return false;
  if (!direct) (p.beta == 0 ? CopyScaled : AddScaled)(1, made, result);
  if (p.ending.rectify) Activate(Activation::kRectifier, result, result);
  return true;
}

// Sets the route to an algorithm if that supports the shape within the workspace. Otherwise it says why not.
bool TryAlgorithm(int32_t algorithm, Route& route) {
  const std::optional<size_t> bytes = route.cudnn->WorkspaceBytes(algorithm);
  if (!bytes) return false;
  if (*bytes > static_cast<size_t>(Options().cudnn_workspace_mb) << 20) {
    route.choice.reason = FormatMessage("cuDNN needs {} of workspace, above `cudnn_workspace_mb`",
                                        FormatBytes(static_cast<double>(*bytes)));
    return false;
  }
  route.choice.algorithm = algorithm;
  route.workspace = *bytes;
  route.proof = 0;
  route.refuses_bias = false;
  return true;
}

// The same product with its result in scratch memory.
SplicedProduct TrialOf(SplicedProduct p, const Convolution& c, std::vector<ConstCuSubMatrix>& pieces) {
  const Shape image{c.InFrames(), c.sequences, c.channels};
  const bool to_pieces = p.direction == Direction::kBackwardData;
  const ConstCuSubMatrix real = to_pieces ? p.x[0] : p.direction == Direction::kForward ? p.y : p.w;
  const CuSubMatrix result = ScratchMatrix(Scratch::kTrial, to_pieces ? image : real.shape(), real.type());
  Fill(0, cudamatrix::AsFloats(result));
  if (p.direction == Direction::kForward) p.y = result;
  if (p.direction == Direction::kBackwardFilter) p.w = result;
  if (p.direction == Direction::kBackwardData) {
    for (int32_t k = 0; k < c.taps; ++k) {
      pieces.emplace_back(result.Frames((c.flipped ? c.taps - 1 - k : k) * c.dilation, c.out_frames, c.stride));
    }
    p.x = pieces;
  }
  return p;
}

// The best of three, so that loading code and growing buffers do not count.
float BestTime(FunctionRef<void()> run) {
  return std::min({MillisecondsOf(run), MillisecondsOf(run), MillisecondsOf(run)});
}

Choice ChooseByTiming(const SplicedProduct& product, const Convolution& c, Route& route, OnGemms on_gemms) {
  std::vector<ConstCuSubMatrix> pieces;
  const SplicedProduct trial = TrialOf(product, c, pieces);
  int32_t fastest = kGemms;
  float cudnn_time = std::numeric_limits<float>::infinity();
  for (int32_t algorithm = 0; algorithm < kCudnnAlgorithms; ++algorithm) {
    if (!TryAlgorithm(algorithm, route) || !RunOnCudnn(trial, c, route)) continue;
    const float time = BestTime([&] { RunOnCudnn(trial, c, route); });
    if (time >= cudnn_time) continue;
    cudnn_time = time;
    fastest = algorithm;
  }
  if (fastest == kGemms) return {kGemms, route.choice.reason};
  const float gemm_time = BestTime([&] { on_gemms(trial); });
  return {cudnn_time < gemm_time ? fastest : kGemms,
          fmt::format("cuDNN took {:.3f} ms and GEMMs {:.3f} ms", cudnn_time, gemm_time)};
}

Route FindRoute(const SplicedProduct& product, const Convolution& c, OnGemms on_gemms) {
  if (Options().cudnn == CudnnUse::kNever) return {{kGemms, FormatMessage("`cudnn`=false")}};
  if (std::string why_not = WhyNoCudnn(); !why_not.empty()) return {{kGemms, std::move(why_not)}};
  Route route{{kGemms, "no algorithm of cuDNN supports it"}, DescribeToCudnn(c)};
  if (route.cudnn == nullptr) return {{kGemms, "it is too large for cuDNN"}};
  if (Options().deterministic || Options().cudnn == CudnnUse::kAlways) {
    for (int32_t algorithm = 0; algorithm < (Options().deterministic ? 1 : kCudnnAlgorithms); ++algorithm) {
      if (!TryAlgorithm(algorithm, route)) continue;
      route.choice.reason =
          Options().deterministic ? FormatMessage("`cuda_deterministic`") : FormatMessage("`cudnn`=true");
      break;
    }
    return route;
  }
  Convolution rounded = c;
  rounded.out_frames = static_cast<int32_t>(std::bit_floor(static_cast<uint32_t>(c.out_frames)));
  rounded.sequences = static_cast<int32_t>(std::bit_floor(static_cast<uint32_t>(c.sequences)));
  std::map<Convolution, Choice>& timed = Remembered().timed;
  if (!timed.contains(rounded)) timed.emplace(rounded, ChooseByTiming(product, c, route, on_gemms));
  const Choice& choice = timed.at(rounded);
  route.choice.algorithm = kGemms;
  if (choice.algorithm == kGemms || TryAlgorithm(choice.algorithm, route)) route.choice = choice;
  return route;
}

void Note(const SplicedProduct& p, bool on_cudnn, std::string_view reason) {
  constexpr std::array<std::string_view, 3> kDirections{"forward", "backward-data", "backward-filter"};
  cudamatrix::LayerPath& path =
      Remembered().paths[{std::string(cudamatrix::CurrentLayer()), p.direction, p.w.cols(), p.y.cols()}];
  if (path.on_cudnn == on_cudnn && path.reason == reason) return;
  path = {std::string(cudamatrix::CurrentLayer()),
          fmt::format("{} {}->{}", kDirections[static_cast<size_t>(p.direction)], p.w.cols(), p.y.cols()), on_cudnn,
          std::string(reason)};
  VLog(1, "{} {} runs on {}: {}", path.layer, path.product, on_cudnn ? "cuDNN" : "GEMMs", reason);
}

}  // namespace

void RunSpliced(const SplicedProduct& product, OnGemms on_gemms) {
  if (product.x.size() < 2 || product.y.empty()) return on_gemms(product);
  Convolution convolution;
  if (const char* why_not = Recognize(product, convolution)) {
    Note(product, false, why_not);
    return on_gemms(product);
  }
  constexpr size_t kMostRoutes = 4096;
  std::map<Convolution, Route>& routes = Remembered().routes;
  if (routes.size() >= kMostRoutes) routes.clear();
  auto found = routes.find(convolution);
  if (found == routes.end()) found = routes.emplace(convolution, FindRoute(product, convolution, on_gemms)).first;
  Route& route = found->second;
  if (route.choice.algorithm != kGemms && !RunOnCudnn(product, convolution, route)) {
    route.choice = {kGemms, "cuDNN refused to run it"};
  }
  Note(product, route.choice.algorithm != kGemms, route.choice.reason);
  if (route.choice.algorithm != kGemms) return;
  if (Options().cudnn == CudnnUse::kAlways) {
    Fail(ErrorKind::kBadSetting, "`cudnn`=true, but layer '{}' cannot run on it: {}. `cudnn`=auto would use GEMMs",
         cudamatrix::CurrentLayer(), route.choice.reason);
  }
  on_gemms(product);
}

std::vector<cudamatrix::LayerPath> PathsTaken() {
  std::vector<cudamatrix::LayerPath> paths;
  for (const auto& [key, path] : Remembered().paths) paths.push_back(path);
  return paths;
}

void ForgetPaths() { Remembered() = {}; }

}  // namespace doppio::cuda
