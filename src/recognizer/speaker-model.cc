#include "recognizer/speaker-model.h"

#include "base/error.h"
#include "feat/dimensions.h"
#include "io/file.h"
#include "io/finite.h"
#include "nnet3/model/folding.h"
#include "nnet3/model/raw-model.h"
#include "recognizer/engine/voice.h"
#include "recognizer/folder/feature-config.h"

namespace doppio::recognizer {

SpeakerModel::SpeakerModel(const std::string& folder, const Context& context) {
  const ContextScope scope(context);
  const std::string prefix = (folder.starts_with('/') ? "" : "./") + folder + "/";  // So that it is never a command.
  feat::FeatureSettings features{.type = "mfcc"};
  ReadFeatureConfig(prefix + "mfcc.conf", features);
  auto parts = std::make_shared<SpeakerParts>(context, std::move(features));
  parts->nnet = ReadNnet(prefix + "final.ext.raw");
  parts->mean = ReadObject<Vector>(prefix + "mean.vec");
  parts->transform = ReadObject<Matrix>(prefix + "transform.mat");
  WithContext(folder, [&] {
    const Nnet& nnet = parts->nnet;
    feat::CheckFeatureDim(parts->front_end.settings().options->Dim(), nnet.InputDim("input"), "final.ext.raw takes");
    const int32_t dim = nnet.nodes()[nnet.NodeIndex("output", nnet3::Node::Kind::kOutput)].dim;
    if (std::ssize(parts->mean) != dim || parts->transform.cols() != dim) {
      Fail("final.ext.raw gives {} numbers, but mean.vec has {} and a row of transform.mat {}", dim, parts->mean.size(),
           parts->transform.cols());
    }
    WithContext("mean.vec", [&] { CheckFinite(Matrix(1, dim, parts->mean)); });
    WithContext("transform.mat", [&] { CheckFinite(parts->transform); });
  });
  nnet3::CompileForInference(parts->nnet);
  parts_ = std::move(parts);
}

}  // namespace doppio::recognizer
