// Every component type has a line here, which puts it through the tests of derivatives and files, and of the GPU.
#pragma once

#include <fmt/core.h>

#include <string>
#include <vector>

#include "support/networks.h"

namespace doppio::testing {

struct ComponentCase {
  std::string type;
  int32_t input_dim = 6;
  std::string before = {};  // A component that makes valid input for it.
  bool is_source = false;   // It reads nothing, so its output multiplies the input.

  // They end in the node "c", and need at most two frames of context on each side.
  std::string Layers(const std::string& input) const {
    if (is_source) {
      return Layer("b", type, "b") +
             Layer("c", "ElementwiseProduct input-dim=12 output-dim=6", "Append(b, " + input + ")");
    }
    return before.empty() ? Layer("c", type, input) : Layer("b", before, input) + Layer("c", type, "b");
  }

  Nnet Network() const {
    return NnetFromConfigText(
        fmt::format("input-node name=input dim={}\n{}output-node name=output input=c", input_dim, Layers("input")));
  }

  std::string TypeName() const { return type.substr(0, type.find(' ')); }
};

inline const std::vector<ComponentCase> kComponentCases{
    {"Affine input-dim=6 output-dim=4 orthonormal-constraint=1"},
    {"BackpropTruncation dim=6 scale=0.8"},
    {"BatchNorm dim=6 target-rms=0.5"},
    {"BatchNorm dim=6 block-dim=2"},
    {"BatchRenorm dim=6 block-dim=3 r-max=1 d-max=0 target-rms=2"},  // Otherwise r and d are deliberately not derived.
    {"BatchRenorm dim=6 moving-stats=stddev"},
    {"BlockAffine input-dim=6 output-dim=9 num-blocks=3"},
    {"ClipGradient dim=6"},
    {"ClipGradient dim=6 norm-based-clipping=true"},
    {"Composite num-components=3 component1='type=NaturalGradientAffineComponent input-dim=6 output-dim=4' "
     "component2='type=TanhComponent dim=4' component3='type=BlockAffineComponent input-dim=4 output-dim=6 "
     "num-blocks=2'"},
    {"Constant output-dim=6 output-stddev=1", 6, "", true},
    {"Constant output-dim=6 output-mean=2 is-updatable=false", 6, "", true},
    {"ConstantFunction input-dim=6 output-dim=4 output-stddev=1"},
    {"Convolution input-x-dim=3 input-y-dim=5 input-z-dim=2 filt-x-dim=2 filt-y-dim=3 filt-x-step=1 filt-y-step=2 "
     "num-filters=3 input-vectorization-order=yzx",
     30},
    {"Distribute input-dim=6 output-dim=2"},
    {"Dropout dim=6 dropout-proportion=0.3"},
    {"Dropout dim=6 dropout-proportion=0.3 dropout-per-frame=true"},
    {"DropoutMask output-dim=6 dropout-proportion=0.3", 6, "", true},
    {"ElementwiseProduct input-dim=6 output-dim=2"},
    {"FixedAffine input-dim=6 output-dim=5"},
    {"FixedBias dim=6"},
    {"FixedScale dim=6"},
    {"GeneralDropout dim=6 block-dim=3 time-period=4"},
    {"GeneralDropout dim=6 continuous=true dropout-proportion=0.2"},
    {"GeneralDropout dim=6 specaugment-max-proportion=0.5 specaugment-max-regions=2"},
    {"GruNonlinearity cell-dim=3", 12},
    {"GruNonlinearity cell-dim=4 recurrent-dim=2", 16},
    {"Linear input-dim=6 output-dim=3 max-change=0.5 l2-regularize=0.1 learning-rate-factor=2"},
    {"LogSoftmax dim=6"},
    {"LstmNonlinearity cell-dim=9", 45},
    {"Maxpooling input-x-dim=3 input-y-dim=1 input-z-dim=2 pool-x-size=2 pool-y-size=1 pool-z-size=1 pool-x-step=1 "
     "pool-y-step=1 pool-z-step=1",
     6, "FixedScale dim=6"},
    {"NaturalGradientAffine input-dim=6 output-dim=7 rank-in=2"},
    {"NaturalGradientPerElementScale dim=6 param-stddev=0.5"},
    {"NaturalGradientRepeatedAffine input-dim=6 output-dim=8 num-repeats=2"},
    {"NoOp dim=6"},
    {"Normalize dim=6 target-rms=0.5"},
    {"Normalize dim=6 block-dim=3 add-log-stddev=true"},
    {"OutputGruNonlinearity cell-dim=2"},
    {"PerElementOffset dim=6 block-dim=2 param-stddev=1"},
    {"PerElementScale dim=6 param-stddev=0.5"},
    {"Permute column-map=2,0,1,5,4,3"},
    {"Pnorm input-dim=6 output-dim=2"},
    {"RectifiedLinear dim=6 block-dim=3 self-repair-scale=1e-05"},
    {"RepeatedAffine input-dim=6 output-dim=6 num-repeats=3 bias-stddev=1"},
    {"RestrictedAttention num-heads=2 key-dim=9 value-dim=3 num-left-inputs=2 num-right-inputs=1 time-stride=3 "
     "num-left-inputs-required=0 num-right-inputs-required=0",
     50},
    {"RestrictedAttention key-dim=2 value-dim=10 num-left-inputs=1 num-right-inputs=2 output-context=false", 18},
    {"ScaleAndOffset dim=6 block-dim=3"},
    {"SequenceReverse dim=6"},
    {"Sigmoid dim=6"},
    {"Softmax dim=6"},
    {"SpecAugment dim=6 time-max-proportion=0.2 time-masks=2 mask-value=1"},
    {"SpecAugment dim=6 time-warp=3 time-masks=1 time-max-proportion=0.2"},
    {"SpecAugmentTimeMask dim=6 time-mask-max-frames=3"},
    {"StatisticsExtraction input-dim=6 output-period=4 input-period=2"},
    {"StatisticsPooling input-dim=13 left-context=5 right-context=3 output-stddevs=true num-log-count-features=2", 6,
     "StatisticsExtraction input-dim=6"},
    {"SumBlock input-dim=6 output-dim=2 scale=0.5"},
    {"SumGroup sizes=1,3,2"},
    {"Tanh dim=6 self-repair-lower-threshold=0.1"},
    {"Tdnn input-dim=6 output-dim=4 time-offsets=2,-1,0"},
    {"Tdnn input-dim=50 output-dim=4 time-offsets=-2,0 use-bias=false", 50},
    {"TimeHeightConvolution num-filters-in=2 num-filters-out=3 height-in=3 height-out=3 time-offsets=-1,0,1 "
     "height-offsets=-1,0,1"},
    {"TimeHeightConvolution num-filters-in=10 num-filters-out=4 height-in=5 height-out=3 height-subsample-out=2 "
     "offsets=-4,0;0,-1;0,1;3,0;3,1 required-time-offsets=0",
     50},
};

}  // namespace doppio::testing
