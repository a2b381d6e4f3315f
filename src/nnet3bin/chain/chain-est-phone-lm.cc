#include "chain/phone-lm.h"
#include "nnet3bin/common/tool.h"
#include "wfst/fst-io.h"

namespace doppio::nnet3bin {

void ChainEstPhoneLm(CommandLine& cli) {
  cli.Usage("Estimates the phone language model of the denominator graph from phone sequences.",
            "chain-est-phone-lm --num-extra-lm-states=2000 ark:phones.ark phone_lm.fst");
  chain::PhoneLmOptions options;
  cli.Add(options.ngram_order, "ngram-order", "Longest n-gram").AtLeast(2);
  cli.Add(options.no_prune_ngram_order, "no-prune-ngram-order", "N-grams up to this order are all kept").AtLeast(2);
  cli.Add(options.num_extra_lm_states, "num-extra-lm-states", "States to keep beyond those of the unpruned order")
      .AtLeast(0);
  cli.Ignore("binary", true);  // As in Kaldi, an FST is always written in binary.
  const auto [sequences, lm_file] = cli.Parse("phone-sequences-rspecifier", "phone-lm-out");

  Output output(lm_file);
  chain::PhoneLmEstimator estimator(options);
  Tally tally(sequences);
  for (const auto& entry : io::TableReader<std::vector<int32_t>>(sequences)) {
    WithContext(sequences + ": utterance", entry.key, [&] { estimator.AddSentence(entry.value); });
    tally.Done();
  }
  tally.Finish();
  const chain::PhoneLm lm = std::move(estimator).Estimate();
  wfst::CommitFst(output, lm.fst);
  Log("The phone language model has {} states and {} arcs, and perplexity {:g} on its training data",
      lm.fst.NumStates(), lm.fst.NumArcs(), lm.perplexity);
}

}  // namespace doppio::nnet3bin
