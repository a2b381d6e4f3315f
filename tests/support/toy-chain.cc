#include "support/toy-chain.h"

#include "base/random.h"
#include "support/data.h"

namespace doppio::testing {

// Each of four words lasts 9 frames, and raises a feature of its own.
CommandResult MakeToyChainExamples(const Workspace& work) {
  Random random(0);
  std::string text;
  std::map<std::string, Matrix> features;
  for (int32_t u = 100; u < 164; ++u) {
    Matrix& frames = features[fmt::format("u{}", u)] = GaussianMatrix(36, 4, u);
    text += fmt::format("u{}", u);
    for (int32_t i = 0; i < 4; ++i) {
      const int32_t word = random.Integer(0, 2);
      text += fmt::format(" {}", "ABC"[word]);
      for (int32_t t = 9 * i; t < 9 * i + 9; ++t) frames(t, word) += 6;
    }
    text += "\n";
  }
  features["short"] = GaussianMatrix(6, 4, 0);
  WriteTable("ark:" + work.Path("feats.ark"), features);
  work.Write("text", "short A B C\n" + text);
  work.Write("lexicon", "A a\nB b\nC c\n");
  work.Run(
      "prepare-lang --position-dependent-phones=false lexicon lang;"
      "text-to-ids lang/words.txt ark:text ark:text.ark; ids-to-phones lang ark:text.ark ark:phones.ark;"
      "make-flat-start-tree --type=mono lang tree trans; chain-est-phone-lm ark:phones.ark lm.fst;"
      "chain-make-den-fst tree trans lm.fst den.fst norm.fst;"
      "compile-train-graphs tree trans lang/L.fst ark:text.ark ark:graphs");
  return work.Run(
      "nnet3-chain-e2e-get-egs --num-frames=-1 --frame-subsampling-factor=3 --left-context=2 --right-context=2 "
      "norm.fst ark:feats.ark ark:graphs trans ark:cegs");
}

}  // namespace doppio::testing
