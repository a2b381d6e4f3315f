// Trains and runs a network with both Doppio's tools and Kaldi's.
#pragma once

#include <regex>

#include "base/text.h"
#include "nnet3/component/values.h"
#include "support/data.h"
#include "support/expect.h"
#include "support/networks.h"
#include "support/printed.h"
#include "support/workspace.h"

namespace doppio::testing {

class AgainstKaldi : public ::testing::Test {
 protected:
  void Init(const std::string& config) const {
    work_.Write("net.config", config);
    work_.Run("nnet3-init --srand=3 net.config 0.raw");
  }

  // Both make the same initial model, and each rewrites the other's file exactly.
  void CompareFiles() const {
    work_.RunKaldi("nnet3-init --srand=3 net.config kaldi0.raw");
    EXPECT_LT(RelativeError(Parameters(ReadNnet(work_.Path("0.raw"))), Parameters(ReadNnet(work_.Path("kaldi0.raw")))),
              1e-6);
    EXPECT_EQ(work_.RunKaldi("nnet3-copy 0.raw -").out, work_.Read("0.raw"));
    EXPECT_EQ(work_.Run("nnet3-copy kaldi0.raw -").out, work_.Read("kaldi0.raw"));
    EXPECT_EQ(work_.RunKaldi("nnet3-copy --binary=false 0.raw -").out,
              work_.Run("nnet3-copy --binary=false 0.raw -").out);
  }

  // Both print the same text. Kaldi's means and deviations depend on its BLAS kernel, so they may differ by a rounding.
  void CompareInfoText(const std::string& command) const {
    const std::regex moments(R"((mean=|stddev\}?=|-rms=)([-+.,0-9e]*[0-9]|-nan))");
    const auto split = [&](const std::string& text) {
      DoubleVector numbers;
      for (std::sregex_iterator match(text.begin(), text.end(), moments), end; match != end; ++match) {
        const std::string list = match->str(2);
        for (const std::string_view number : Split(list, ','))
          numbers.push_back(number == "-nan" ? 0 : std::stod(std::string(number)));
      }
      return std::pair(std::regex_replace(text, moments, "$1"), numbers);
    };
    const auto [our_text, ours] = split(work_.Run(command).out);
    const auto [their_text, theirs] = split(work_.RunKaldi(command).out);
    ASSERT_EQ(our_text, their_text);
    ASSERT_EQ(ours.size(), theirs.size());
    for (size_t i = 0; i < ours.size(); ++i) EXPECT_NEAR(ours[i], theirs[i], 5e-4 + 1e-2 * std::abs(theirs[i])) << i;
  }

  // The largest relative difference, over the components, in how training changed the parameters. With `pinned`,
  // Kaldi's rand() always returns that, and ours fixes the matching coins.
  double TrainingError(const std::string& flags, int32_t pinned = -1, const std::string& coins = "") const {
    std::string preload;
    if (pinned >= 0) {
      work_.Write("pin.cc", fmt::format("extern \"C\" int rand() {{ return {}; }}\n", pinned));
      work_.Run("c++ -shared -fPIC pin.cc -o pin.so");
      preload = "LD_PRELOAD=./pin.so ";
    }
    const std::string ours =
        work_.Run(fmt::format("nnet3-train --fixed-coins={} {} 0.raw ark:egs.ark ours.raw", coins, flags)).err;
    const std::string theirs =
        work_.RunKaldi(preload + "nnet3-train --use-gpu=no " + flags + " 0.raw ark:egs.ark kaldi.raw").err;
    const std::string lead = "Overall average objective function for 'output' is ";
    EXPECT_NEAR(NumbersAfter(ours, lead).at(0), NumbersAfter(theirs, lead).at(0), 1e-4);

    const Nnet start = ReadNnet(work_.Path("0.raw"));
    const Nnet our_model = ReadNnet(work_.Path("ours.raw"));
    const Nnet their_model = ReadNnet(work_.Path("kaldi.raw"));
    double worst = 0;
    start.ForEach<UpdatableComponent>([&](int32_t i, const UpdatableComponent& before) {
      const auto change = [&](const Nnet& after) {
        DoubleVector values = nnet3::Converted<double>(
            Download(dynamic_cast<const UpdatableComponent&>(after.component(i)).parameters()));
        const Vector old = Download(before.parameters());
        for (size_t k = 0; k < old.size(); ++k) values[k] -= old[k];
        return values;
      };
      if (before.parameters().empty()) return;
      const double error = RelativeError(change(our_model), change(their_model));
      // Natural gradient has rank 20 for the three rows of peepholes, and rounding decides its spare directions. Kaldi
      // differs from itself by 1e-2 between BLAS kernels, unless there are so few cells that the rank is 3.
      if (before.Type() == "LstmNonlinearityComponent" && before.OutputDim() > 2 * 4) {
        EXPECT_LT(Noted("change of peepholes", error), 5e-2);
      } else {
        worst = std::max(worst, error);
      }
    });
    return Noted("parameter change", worst);
  }

  double OutputError(const std::string& flags, const std::string& model,
                     const std::string& tool = "nnet3-compute") const {
    work_.Run(fmt::format("{} {} {} ark:feats.ark ark:ours.ark", tool, flags, model));
    work_.RunKaldi(fmt::format("{} --use-gpu=no {} {} ark:feats.ark ark:kaldi.ark", tool, flags, model));
    const auto ours = ReadTable<Matrix>("ark:" + work_.Path("ours.ark"));
    const auto theirs = ReadTable<Matrix>("ark:" + work_.Path("kaldi.ark"));
    EXPECT_EQ(ours.size(), 3);
    return Noted("output", WorstError(ours, theirs));
  }

  void WriteFeatures(int32_t dim) const {
    WriteTable<Matrix>(
        "ark:" + work_.Path("feats.ark"),
        {{"a", GaussianMatrix(1, dim, 1)}, {"b", GaussianMatrix(47, dim, 2)}, {"c", GaussianMatrix(211, dim, 3)}});
  }

  // "topo" and "tree", with 30 pdfs.
  void WriteMonophones() const {
    work_.Write("topo",
                "<Topology> <TopologyEntry> <ForPhones> 1 2 3 4 5 6 7 8 9 10 </ForPhones>\n"
                "<State> 0 <PdfClass> 0 <Transition> 0 0.5 <Transition> 1 0.5 </State>\n"
                "<State> 1 <PdfClass> 1 <Transition> 1 0.5 <Transition> 2 0.5 </State>\n"
                "<State> 2 <PdfClass> 2 <Transition> 2 0.5 <Transition> 3 0.5 </State>\n"
                "<State> 3 </State> </TopologyEntry> </Topology>\n");
    work_.RunKaldi("gmm-init-mono topo 20 mono.mdl tree");
  }

  static double Noted(std::string_view what, double error) {
    fmt::print("{}: {} within {:.1e}\n", ::testing::UnitTest::GetInstance()->current_test_info()->name(), what, error);
    return error;
  }

  const Workspace work_;
};

}  // namespace doppio::testing
