// A program outside Doppio that adds a component type, and trains a network that uses it.

#include <fmt/core.h>

#include "base/error.h"
#include "base/log.h"
#include "cudamatrix/activations.h"
#include "cudamatrix/elementwise.h"
#include "cudamatrix/per-element.h"
#include "io/file.h"
#include "nnet3/component/registry.h"
#include "nnet3/model/operations.h"
#include "nnet3/model/raw-model.h"
#include "train/frame-objective.h"
#include "train/trainer.h"

using namespace doppio;

// What the forward pass leaves for the backward pass.
struct SwishMemo {
  CuSubMatrix sigmoid;
};

// y = x * sigmoid(x). It is made of Doppio's kernels, so it runs on any device.
class SwishComponent final : public ComponentType<SwishComponent, ComponentWithMemo<SwishMemo>> {
 public:
  static constexpr std::string_view kType = "SwishComponent";

  // This one declaration gives the config key, the token in model files, and the line of nnet3-info.
  struct Record {
    int32_t dim = 0;
    void Declare(Fields& f) { f.Add(dim, "dim", "<Dim>", "Input and output dimension").Required().Dimension(); }
  };

  explicit SwishComponent(const Record& record) : settings_(record) {}
  Record ToRecord() const { return settings_; }

  int32_t InputDim() const override { return settings_.dim; }
  int32_t OutputDim() const override { return settings_.dim; }
  Traits traits() const override { return {.backprop_reads_input = true}; }

  Memo ReserveMemo(const Batch& batch, Arena& arena) const override {
    return {arena.Matrix(batch.OutputShape(settings_.dim))};
  }

  void Propagate(const Batch& /*batch*/, ConstCuSubMatrix in, CuSubMatrix out, Memo& memo) const override {
    Activate(Activation::kSigmoid, in, memo.sigmoid);
    Multiply(in, memo.sigmoid, out);
  }

  // dx = dy * x * sigmoid'(x) + dy * sigmoid(x)
  void Backprop(const Batch& /*batch*/, const BackpropViews& views, const Memo& memo) const override {
    Multiply(views.out_deriv, views.in, views.in_deriv);
    ActivationBackprop(Activation::kSigmoid, memo.sigmoid, views.in_deriv, {}, views.in_deriv);
    AddProduct(views.out_deriv, memo.sigmoid, views.in_deriv);
  }

 private:
  Record settings_;
};

constexpr const char* kConfig = R"(
input-node name=input dim=2
component name=first type=NaturalGradientAffineComponent input-dim=2 output-dim=16 learning-rate=0.01
component-node name=first component=first input=input
component name=swish type=SwishComponent dim=16
component-node name=swish component=swish input=first
component name=last type=NaturalGradientAffineComponent input-dim=16 output-dim=2 learning-rate=0.01
component-node name=last component=last input=swish
component name=softmax type=LogSoftmaxComponent dim=2
component-node name=softmax component=softmax input=last
output-node name=output input=softmax
)";

// Exclusive or, which no network without a nonlinearity can learn.
Example FourFrames() {
  return {{{"input", FrameIndexes(0, 4), Matrix(4, 2, {-1, -1, -1, 1, 1, -1, 1, 1})},
           {"output", FrameIndexes(0, 4), Matrix(4, 2, {1, 0, 0, 1, 0, 1, 1, 0})}}};
}

int main() try {
  RegisterComponentType(FactoryOf<SwishComponent>("y = x sigmoid(x)"));
  Nnet nnet = NnetFromConfigText(kConfig);
  Arena scratch;
  const std::unique_ptr<Minibatch> minibatch = MakeFrameMinibatch("xor", FourFrames(), nnet, scratch);
  Trainer trainer({}, nnet);
  for (int step = 0; step < 1000; ++step) trainer.Train(*minibatch);

  WriteObject("swish.raw", nnet, true);
  fmt::print("{}", Info(ReadNnet("swish.raw")));
  const Score& total = trainer.totals()[0];
  fmt::print("Mean log-likelihood: {:.3f}; guessing gives -0.693\n", total.objective / total.weight);
  return total.objective / total.weight > -0.2 ? 0 : 1;
} catch (const Error& error) {
  LogError(error);
  return error.exit_status();
}
