#include "base/command-line.h"
#include "base/error.h"
#include "hmm/transition-model.h"
#include "io/table.h"
#include "io/tally.h"

namespace doppio {

void AliToPdf(CommandLine& cli) {
  cli.Usage("Replaces the transition-ids of alignments by their pdfs.", "ali-to-pdf final.mdl ark:ali.ark ark,t:-");
  const auto [model_name, input, output] = cli.Parse("model-in", "alignments-rspecifier", "pdfs-wspecifier");

  const TransitionModel model = ReadTransitionModel(model_name);
  TableWriter<std::vector<int32_t>> writer(output);
  Tally tally(input);
  for (auto& entry : TableReader<std::vector<int32_t>>(input)) {
    WithContext("utterance", entry.key, [&] { model.CheckIds(entry.value); });
    for (int32_t& id : entry.value) id = model.Pdf(id);
    writer.Write(entry.key, entry.value);
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
