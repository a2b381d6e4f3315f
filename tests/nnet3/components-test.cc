// The harness that every component type goes through. A new type needs a line in support/component-cases.h.

#include <numeric>
#include <regex>
#include <set>

#include "cudamatrix/elementwise.h"
#include "nnet3/component/registry.h"
#include "nnet3/component/values.h"
#include "nnet3/model/operations.h"
#include "support/component-cases.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"

namespace doppio::testing {
namespace {

double Inner(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

class EveryComponent : public ::testing::TestWithParam<ComponentCase> {
 protected:
  static constexpr int32_t kSequences = 3;

  EveryComponent() {
    const ComponentCase& c = GetParam();
    nnet_ = c.Network();
    input_ = GaussianMatrix(16 * kSequences, c.input_dim, 1);
    for (float& x : input_.values()) x += std::copysign(0.1F, x);  // Away from the rectifier's kink.
    deriv_ = GaussianMatrix(12 * kSequences, nnet_.nodes().back().dim, 2);
    Run(nnet_, input_, {.learner = &nnet_, .store_stats = true, .update_running_stats = true});
  }

  PassResult Run(const Nnet& nnet, const Matrix& input, const nnet3::Pass& pass = {}) const {
    return RunPasses(nnet, {.inputs = {{"input", nnet3::Times(-2, 16)}}, .outputs = {{"output", nnet3::Times(0, 12)}}},
                     input, deriv_, pass);
  }

  double Objective(const Nnet& nnet, const Matrix& input) const {
    return Inner(Run(nnet, input).output.values(), deriv_.values());
  }

  void CheckDerivatives() const {
    constexpr float kStep = 0.004F;
    const PassResult result = Run(nnet_, input_);
    DoubleVector predicted;
    DoubleVector measured;
    for (int32_t trial = 0; trial < 4; ++trial) {
      const Matrix direction = GaussianMatrix(input_.rows(), input_.cols(), 10 + trial);
      const Matrix change = GaussianMatrix(1, static_cast<int32_t>(result.gradient.size()), 20 + trial);
      const auto moved = [&](float step) {
        Matrix input = input_;
        for (size_t i = 0; i < input.values().size(); ++i) input.values()[i] += step * direction.values()[i];
        Nnet nnet = nnet_;
        nnet.ForEach<UpdatableComponent>([&](int32_t, UpdatableComponent& c) {
          Axpby(step, CuVector(nnet3::Converted<float>(change.values())).View(), 1, c.parameters());
        });
        return Objective(nnet, input);
      };
      predicted.push_back(Inner(result.input_deriv.values(), direction.values()) +
                          Inner(result.gradient, change.values()));
      measured.push_back((moved(kStep) - moved(-kStep)) / (2 * kStep));
    }
    EXPECT_GT(std::abs(measured[0]) + std::abs(measured[1]), 0.1);
    EXPECT_LT(RelativeError(predicted, measured), 2e-3);
  }

  Nnet nnet_;
  Matrix input_;
  Matrix deriv_;
};

TEST_P(EveryComponent, DerivativesMatchFiniteDifferences) {
  CheckDerivatives();
  PrepareForTest(nnet_);
  CheckDerivatives();
}

TEST_P(EveryComponent, SurvivesWritingAndReading) {
  for (const bool test_mode : {false, true}) {
    if (test_mode) PrepareForTest(nnet_);
    for (const bool binary : {true, false}) {
      const Nnet read = Deserialized(Serialized(nnet_, binary));
      EXPECT_LT(RelativeError(Run(read, input_).output, Run(nnet_, input_).output), 1e-6);
      const std::regex last_digits(binary ? "$^" : R"((\.\d{3})\d+)");  // Text rounds them.
      EXPECT_EQ(std::regex_replace(Info(read), last_digits, "$1"), std::regex_replace(Info(nnet_), last_digits, "$1"));
    }
  }
}

TEST_P(EveryComponent, EveryTruncationIsAnError) {
  const std::string whole = Serialized(nnet_);
  for (size_t size = 0; size + 1 < whole.size(); size += 1 + size / 40) {
    EXPECT_NE(ErrorOf([&] { Deserialized(whole.substr(0, size)); }), "no error") << size;
  }
}

TEST_P(EveryComponent, HalfPlusHalfIsTheSame) {
  Nnet sum = nnet_;
  Scale(0.5F, sum);
  Add(0.5F, nnet_, sum);
  EXPECT_EQ(Serialized(sum), Serialized(nnet_));
}

INSTANTIATE_TEST_SUITE_P(Types, EveryComponent, ::testing::ValuesIn(kComponentCases),
                         [](const auto& info) { return info.param.TypeName() + std::to_string(info.index); });

TEST(Components, EveryTypeHasACase) {
  std::set<std::string> tested;
  for (const ComponentCase& c : kComponentCases) tested.insert(c.TypeName() + "Component");
  for (const ComponentFactory& factory : ComponentTypes())
    EXPECT_TRUE(tested.contains(std::string(factory.type))) << factory.type;
}

}  // namespace
}  // namespace doppio::testing
