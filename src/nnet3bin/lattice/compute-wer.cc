#include <string>
#include <unordered_set>
#include <vector>

#include "decoder/word-errors.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void ComputeWer(CommandLine& cli) {
  cli.Usage("Prints the word and sentence error rates of hypotheses against references.",
            "compute-wer --mode=strict ark:data/test/text ark:hyp.txt");
  std::string mode = "strict";
  cli.Add(mode, "mode", "A missing hypothesis is an error (strict), is left out (present) or counts as empty (all)")
      .OneOf({"strict", "present", "all"});
  cli.Ignore("text", false);
  const auto [references, hypotheses] = cli.Parse("ref-rspecifier", "hyp-rspecifier");

  using Words = std::vector<std::string>;
  io::TableLookup<Words> lookup(hypotheses);
  decoder::ErrorRate rate;
  std::unordered_set<std::string> keys;
  for (const auto& [key, reference] : io::TableReader<Words>(references)) {
    if (!keys.insert(key).second) Fail("{}: key '{}' is repeated", references, Printable(key));
    if (const Words* hypothesis = lookup.Find(key)) {
      rate.Add(reference, *hypothesis);
      continue;
    }
    if (mode == "strict") Fail("{} has no hypothesis for '{}'; --mode=all scores it as empty", hypotheses, key);
    ++rate.absent_sentences;
    if (mode == "all") rate.Add(reference, {});
  }
  lookup.Close();
  if (rate.sentences == 0 && rate.absent_sentences == 0) FailNothingDone("{}: the input is empty", references);
  if (rate.sentences == 0) FailNothingDone("no key of {} is in {}", references, hypotheses);
  Print(rate.Report());
}

}  // namespace doppio::nnet3bin
