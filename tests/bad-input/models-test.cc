// Model files.

#include <fmt/core.h>

#include "bad-input/fixture.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

using namespace std::string_literals;
using ::testing::ContainsRegex;

class ModelRow : public BadInput {
 protected:
  ModelRow() {
    MakeModel();
    MakeFeatures();
    binary_ = work_.Read("net.raw");
    text_ = ResultOf("nnet3-copy --binary=false net.raw result");
  }

  static std::string Compute(const std::string& model) {
    return "nnet3-compute " + model + " ark:feats.ark ark:result";
  }

  void ReadsAsText(const std::string& model) const {
    work_.Write("clean.raw", text_);
    work_.Write("saved.raw", model);
    Same(Compute("clean.raw"), Compute("saved.raw"));
  }

  CommandResult Rejects(const std::string& model, Facts facts) const {
    work_.Write("bad.raw", model);
    facts.emplace_back("bad.raw:");
    return Refused("nnet3-copy bad.raw result", facts);
  }

  void IgnoresCache(const std::string& cache) const {
    MakeExamples();
    EXPECT_EQ(Warned("nnet3-train --read-cache=" + cache + " net.raw ark:merged result", {"cache", cache}).result,
              ResultOf("nnet3-train net.raw ark:merged result"));
  }

  std::string binary_;
  std::string text_;
};

TEST_F(ModelRow, TextWithWindowsLineEnds) { ReadsAsText(WithCrLf(text_)); }

TEST_F(ModelRow, TextWithAByteOrderMark) { ReadsAsText(WithBom(text_)); }

TEST_F(ModelRow, CutShortEmptyOrEndingInZeros) {
  Rejects("", {"empty"});
  for (const std::string& model : {binary_, text_}) {
    for (size_t length = 1; length + 1 < model.size(); length += 1 + std::min(length, model.size() / 24)) {
      const std::string cut = model.substr(0, length);
      EXPECT_THAT(Rejects(cut, {"truncated"}).err, ContainsRegex("byte [0-9]+"));
      EXPECT_THAT(Rejects(cut + std::string(model.size() - length, '\0'), {"damaged"}).err,
                  ContainsRegex("byte [0-9]+"));
    }
  }
}

TEST_F(ModelRow, CompressedPointerOrConverted) {
  Rejects(ResultOf("gzip -c net.raw >result"), {"gzip"});
  Rejects("version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n", {"Git LFS pointer"});
  Rejects(WithCrLf(binary_), {"newline conversion"});
}

TEST_F(ModelRow, OtherKindOfModel) {
  MakeTransitions();
  work_.Write("gmm.mdl", ResultOf("copy-transition-model trans result") + "<DIMENSION> 5 <NUMPDFS> 8 <DiagGMM> \n");
  Refused(Compute("gmm.mdl"), {"gmm.mdl", "GMM model", "neural network is needed"});
  Refused("nnet3-am-copy gmm.mdl result", {"gmm.mdl", "GMM model", "neural network is needed"});
  Refused("nnet3-am-copy net.raw result", {"net.raw", "raw network", "acoustic model"});
  Refused(Compute("--use-priors net.raw"), {"net.raw", "raw network", "acoustic model"});
  Refused("ali-to-pdf net.raw ark:labels ark:result", {"net.raw", "raw network", "model with transitions is needed"});
}

TEST_F(ModelRow, UnknownComponentType) {
  for (const std::string& model : {binary_, text_}) {
    Rejects(Replaced(model, "RectifiedLinearComponent", "MysteryComponent"), {"'MysteryComponent'", "'relu'"});
  }
}

TEST_F(ModelRow, DamagedMatrixSize) {
  for (const std::string size : {"\xFF\xFF\xFF\x7F", "\xF0\xFF\xFF\xFF"}) {
    Rejects(Replaced(binary_, "FM \4\7\0\0\0"s, "FM \4" + size), {"component 'final'", "damaged", "byte "});
    Refused("nnet3-copy 'cat bad.raw |' result", {"bad.raw", "component 'final'", "damaged", "byte "});
    Rejects(Replaced(binary_, "FV \4\7\0\0\0"s, "FV \4" + size), {"component 'final'", "damaged", "byte "});
  }
}

TEST_F(ModelRow, NanAmongTheWeights) {
  MakeExamples();
  const size_t first = text_.find_first_of("-0123456789", text_.find("<LinearParams>", text_.find("<AffineComp")));
  work_.Write("nan.raw", text_.replace(first, text_.find(' ', first) - first, "nan"));
  const Facts facts{"nan.raw", "component 'final'", "NaN"};
  Refused(Compute("nan.raw"), facts);
  Refused("nnet3-train nan.raw ark:merged result", facts);
  Refused("nnet3-average net.raw nan.raw result", facts);
  EXPECT_THAT(Warned("nnet3-info nan.raw >result", facts).result, Mentions("num-parameters"));
  EXPECT_EQ(Warned("nnet3-copy --binary=false nan.raw result", facts).result, text_);
}

TEST_F(ModelRow, AverageOfUnlikeNetworks) {
  MakeModel(Replaced(Replaced(kNetwork, "dim=12", "dim=15"), "dim=24", "dim=30"), "wide.raw");
  Refused("nnet3-average net.raw wide.raw result", {"wide.raw", "component 'hidden'", "to 12", "to 15"});
  MakeModel(kNetwork + "component name=spare type=NoOpComponent dim=3\n", "long.raw");
  Refused("nnet3-average net.raw long.raw result", {"long.raw", "component 'spare'"});
}

TEST_F(ModelRow, OutputsUnlikeThePdfs) {
  MakeTransitions();
  work_.Write("final.mdl", Warned("nnet3-am-init trans net.raw result", {"7 outputs", "8 pdfs"}).result);
  Same("cp net.raw result", "nnet3-am-copy --raw final.mdl result");
}

TEST_F(ModelRow, MissingOutputOrIvectors) {
  MakeModel(Replaced(kNetwork, "name=output", "name=scores"), "renamed.raw");
  Refused(Compute("renamed.raw"), {"renamed.raw", "no output called 'output'", "it has 'scores'"});
  MakeModel("input-node name=ivector dim=12\n" +
                Replaced(kNetwork, "input=hidden", "input=Sum(hidden, ReplaceIndex(ivector, t, 0))"),
            "adapted.raw");
  Refused(Compute("adapted.raw"), {"needs i-vectors of dimension 12", "--online-ivectors"});
}

TEST_F(ModelRow, MissingCompilationCache) { IgnoresCache("exp/cache.7"); }

TEST_F(ModelRow, DamagedOrForeignCompilationCache) {
  work_.Write("cache.cut", "\0B<NnetOptimizeOptions> <Optim"s);
  IgnoresCache("cache.cut");
  work_.Write("cache.other",
              "<NnetOptimizeOptions> </NnetOptimizeOptions> <ComputationCacheSize> 1 <ComputationCache>");
  IgnoresCache("cache.other");
}

}  // namespace
}  // namespace doppio::testing
