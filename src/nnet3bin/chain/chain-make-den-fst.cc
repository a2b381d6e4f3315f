#include "chain/den-fst.h"
#include "nnet3bin/common/tool.h"
#include "wfst/fst-io.h"

namespace doppio::nnet3bin {

void ChainMakeDenFst(CommandLine& cli) {
  cli.Usage("Expands a phone language model into the denominator graph of LF-MMI and its normalization form.",
            "chain-make-den-fst tree 0.trans_mdl phone_lm.fst den.fst normalization.fst");
  const auto [tree_file, model_file, lm_file, den_file, normalization_file] =
      cli.Parse("tree", "transition-model", "phone-lm", "den-fst-out", "normalization-fst-out");

  Output den_output(den_file);
  Output normalization_output(normalization_file);
  const auto tree = ReadObject<hmm::Tree>(tree_file);
  const hmm::TransitionModel model = hmm::ReadTransitionModel(model_file);
  const Fst phone_lm = wfst::ReadFst(lm_file);
  const Fst den_fst = WithContext(lm_file, [&] { return chain::MakeDenominatorFst(phone_lm, tree, model); });
  wfst::CommitFst(normalization_output, chain::MakeNormalizationFst(den_fst));
  wfst::CommitFst(den_output, den_fst);
  Log("The denominator graph has {} states and {} arcs", den_fst.NumStates(), den_fst.NumArcs());
}

}  // namespace doppio::nnet3bin
