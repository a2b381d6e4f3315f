#include "nnet3/model/streaming.h"

#include <numeric>

#include "base/integer-math.h"
#include "nnet3/model/chunked-network.h"

namespace doppio {

int32_t RoundedChunk(int32_t wanted, int32_t frame_subsampling_factor, const Nnet& nnet) {
  // Unsigned, because GCC 12.2's peephole pass can get the absolute values of the signed version wrong.
  const uint32_t period = std::lcm<uint32_t, uint32_t>(frame_subsampling_factor, nnet.modulus());
  return RoundUp(wanted, static_cast<int32_t>(period));
}

struct StreamingNetwork::Parts {
  Parts(const Nnet& nnet, const StreamingOptions& options) : network(nnet, options) {}

  nnet3::ChunkedNetwork network;
  nnet3::ChunkedNetwork::State state;
  nnet3::Executor executor{network.frozen()};
};

StreamingNetwork::StreamingNetwork(const Nnet& nnet, const StreamingOptions& options)
    : parts_(std::make_unique<Parts>(nnet, options)) {}
StreamingNetwork::~StreamingNetwork() = default;

int32_t StreamingNetwork::LeftContext() const { return parts_->network.LeftContext(); }
void StreamingNetwork::Restart() { parts_->state.step = 0; }
int32_t StreamingNetwork::FramesWanted() const { return parts_->network.FramesWanted(parts_->state); }

ConstCuSubMatrix StreamingNetwork::Advance(const Matrix& frames, std::span<const float> ivector) {
  const nnet3::ChunkedNetwork::Chunk chunk{&parts_->state, &frames, ivector};
  return parts_->network.Advance(parts_->executor, {&chunk, 1});
}

}  // namespace doppio
