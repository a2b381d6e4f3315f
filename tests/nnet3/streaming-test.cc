// A stream of chunks with carried state must give what one chunk for the whole utterance gives.

#include "nnet3/model/streaming.h"

#include "nnet3/infer/inference.h"
#include "nnet3/model/operations.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"
#include "support/recurrent.h"

namespace doppio::testing {
namespace {

Matrix Streamed(StreamingNetwork& stream, const Matrix& features, int32_t outputs) {
  Vector values;
  int32_t cols = 1;
  stream.Restart();
  for (int32_t t = -stream.LeftContext(); std::ssize(values) < int64_t{outputs} * cols;) {
    Matrix frames(stream.FramesWanted(), features.cols());
    for (int32_t f = 0; f < frames.rows(); ++f, ++t) {
      std::ranges::copy(features.Row(std::clamp(t, 0, features.rows() - 1)), frames.Row(f).begin());
    }
    const Matrix chunk = Download(stream.Advance(frames, {}));
    cols = chunk.cols();
    values.insert(values.end(), chunk.values().begin(), chunk.values().end());
  }
  values.resize(size_t{1} * outputs * cols);
  return {outputs, cols, values};
}

TEST(Streaming, EqualsOneChunkForTheWholeUtterance) {
  const std::string recurrent = RecurrentLayer{"a", "front", -3}.Lstmp() +
                                Layer("b", "Tdnn input-dim=20 output-dim=20 time-offsets=-4,0,2", "a") +
                                RecurrentLayer{"c", "Sum(b, front)", -1}.Gru(true);
  const std::string windows =
      Layer("a",
            "RestrictedAttention key-dim=2 value-dim=11 num-left-inputs=3 num-right-inputs=1 time-stride=4 "
            "num-left-inputs-required=0",
            "front") +
      Layer("b", "StatisticsExtraction input-dim=16", "Switch(a, Offset(a, -1))") +
      Layer("c", "StatisticsPooling input-dim=33 left-context=40", "b");
  for (const std::string& config :
       {TdnnfShape().Config(), RecurrentNetwork(recurrent, "c"), RecurrentNetwork(windows, "Append(c, b)", 65)}) {
    Nnet nnet = NnetFromConfigText(config);
    PrepareForTest(nnet);
    for (const StreamingOptions options : {StreamingOptions{1, 1, 0}, {20, 3, 5}, {7, 2, 1}}) {
      nnet3::Inference whole(nnet, {1, 1000, options.frame_subsampling_factor, options.extra_left_context});
      StreamingNetwork stream(nnet, options);
      for (const int32_t frames : {131, 1, 30}) {
        const Matrix features = GaussianMatrix(frames, 20, frames);
        const Matrix expected = whole.Compute(features);
        EXPECT_LT(RelativeError(Streamed(stream, features, expected.rows()), expected), 1e-5)
            << options.frames_per_chunk << " " << frames;
      }
    }
  }
}

TEST(Streaming, RefusesWhatCannotBeStreamed) {
  EXPECT_THAT(ErrorOf([] { StreamingNetwork(NnetFromConfigText(BlstmpNetwork(true)), {}); }),
              Mentions("node 'back.turn'", "whole utterance"));
  StreamingNetwork stream(OneComponent("Tanh dim=3", 3), {.frames_per_chunk = 4});
  EXPECT_THAT(ErrorOf([&] { stream.Advance(Matrix(5, 3), {}); }), Mentions("5 x 3", "4 x 3"));
}

}  // namespace
}  // namespace doppio::testing
