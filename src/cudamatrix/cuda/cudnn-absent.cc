// Takes the place of cudnn-calls.cc in a build without cuDNN.

#include "cudamatrix/cuda/cudnn-calls.h"

namespace doppio::cuda {

std::unique_ptr<CudnnConvolution> DescribeToCudnn(const Convolution& /*convolution*/) { return nullptr; }

std::string WhyNoCudnn() { return "Doppio was built without cuDNN's header"; }

std::string CudnnVersion() { return "no cuDNN"; }

}  // namespace doppio::cuda
