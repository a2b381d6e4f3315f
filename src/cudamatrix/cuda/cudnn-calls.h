// All that is asked of cuDNN, through its legacy convolution calls. A build without cuDNN supports no convolution.
//
// A minibatch is one packed NHWC image whose height is time and whose width is the sequence. The filter is then exactly
// a TDNN layer's outputs x (taps * channels) matrix.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

namespace doppio::cuda {

enum class Direction { kForward, kBackwardData, kBackwardFilter };

struct Convolution {
  Direction direction = Direction::kForward;
  int32_t channels = 0;
  int32_t outputs = 0;
  int32_t taps = 0;
  int32_t stride = 1;
  int32_t dilation = 1;
  bool flipped = false;  // The time offsets descend.
  bool tensor_cores = false;
  bool bf16 = false;    // The type of all three tensors.
  bool biased = false;  // It counts in the timing.
  int32_t out_frames = 0;
  int32_t sequences = 0;

  constexpr int32_t InFrames() const { return (out_frames - 1) * stride + (taps - 1) * dilation + 1; }
  auto operator<=>(const Convolution&) const = default;  // NOLINT(modernize-use-nullptr)
};

// The direction says which of the three is the result.
struct ConvolutionTensors {
  float* x;
  float* w;
  float* y;
  const float* bias = nullptr;  // For algorithm 0 of a forward pass that overwrites y.
};

// Only implicit GEMMs: FFT and Winograd would mix in the frames between the taps, which may hold anything.
// Algorithm 0 of each direction is deterministic.
inline constexpr int32_t kCudnnAlgorithms = 2;

class CudnnConvolution {
 public:
  virtual ~CudnnConvolution() = default;

  // None if the algorithm does not support this convolution.
  virtual std::optional<size_t> WorkspaceBytes(int32_t algorithm) const = 0;

  // result = the convolution + beta * result. False, with nothing written, if it is not supported after all.
  virtual bool Run(int32_t algorithm, ConvolutionTensors tensors, float beta, void* workspace, size_t bytes) const = 0;
};

// Null if it is too large for cuDNN.
std::unique_ptr<CudnnConvolution> DescribeToCudnn(const Convolution& convolution);

// Empty if it can be loaded.
std::string WhyNoCudnn();

std::string CudnnVersion();

}  // namespace doppio::cuda
