#include "fit/update-graph.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void Nnet3UpdateGraph(CommandLine& cli) {
  cli.Usage(
      "Teaches a model new words and sentences, with no audio and no training. It takes any folder that "
      "nnet3-transcribe "
      "does,\nand writes a new one like those of nnet3-fit.",
      "nnet3-update-graph --words=new-words.txt --text=sentences.txt exp/model exp/updated");
  fit::GraphUpdate update;
  cli.Add(update.words, "words", "Words to add, one to a line; those without phones after them get guessed ones");
  cli.Add(update.remove, "remove", "Words to take out first, one to a line");
  cli.Add(update.text, "text", "Sentences to mix into the language model, one to a line; their new words are added");
  cli.Add(update.lm, "lm", "An ARPA language model to mix in; its new words are added");
  cli.Add(update.specialize, "specialize", "How much --text and --lm count; at 1 they replace the language model")
      .Positive()
      .AtMost(1);
  const auto [model, destination] = cli.Parse("model-dir", "new-model-dir");
  fit::UpdateGraph(update, model, destination);
  Log("Wrote the model to {}", destination);
}

}  // namespace doppio::nnet3bin
