#include "nnet3bin/recognizer/recognizer-input.h"

#include <set>

#include "data/corpus-layouts.h"
#include "data/spool.h"
#include "io/folders.h"
#include "io/specifier.h"
#include "recognizer/engine/engine.h"
#include "recognizer/utterances.h"

namespace doppio::nnet3bin {

void Declare(CommandLine& cli, data::RawFormat& raw) {
  cli.Add(raw.sample_rate, "raw-rate", "Sample rate of 16-bit little-endian audio without a header")
      .Between(1000, 1000000);
  cli.Add(raw.channels, "raw-channels", "Channels of such audio").Between(1, 64);
}

UtteranceList ListUtterances(const recognizer::Model& model, std::span<const std::string> inputs) {
  UtteranceList list;
  for (const std::string& path : inputs) {
    if (!data::IsCorpus(path)) {
      if (path.ends_with(".scp") || (io::IsTableSpecifier(path) && !io::PathExists(path)))
        Fail("{} is a list; give the folder that has it under the name wav.scp", path);
      if (Trim(path).ends_with('|') && !io::PathExists(path))
        Fail("'{}' is a command; pipe its output into this tool, and give - as the audio", Printable(path));
      recognizer::CheckTakesAudio(model, path);
      list.usable.push_back(data::UtteranceOfFile(path));
      continue;
    }
    data::DataDir dir = data::ReadCorpus(path);
    data::Spool::Share(dir.utterances, data::Spool::Keep::kOnSecondUse);
    if (model.sample_rate() == 0 && !dir.has_features) {
      Fail("the model was trained on features of an unknown kind, so it needs {}/feats.scp", path);
    }
    std::set<std::string> keys;
    for (data::DataFault& fault : dir.faults) {
      Warn("Skipping '{}' ({}): {}", Printable(fault.key), fault.location, fault.cause);
      if (keys.insert(fault.key).second) list.skipped.push_back(std::move(fault));
    }
    std::move(dir.utterances.begin(), dir.utterances.end(), std::back_inserter(list.usable));
  }
  return list;
}

void RequireTimes(const recognizer::Model& model, const std::string& folder, const std::string& use) {
  if (!model.knows_times())
    Fail("{} needs word times, but the phones of {} are not marked with their places in words", use, folder);
}

void RequireIvectors(const recognizer::Model& model, const std::string& folder, const data::IvectorOptions& tables) {
  const nnet3::Node* node = model.engine().model.nnet.FindNode("ivector");
  if (node == nullptr || model.engine().extractor || !tables.ivectors.empty() || !tables.online_ivectors.empty())
    return;
  Fail("{} needs i-vectors of dimension {}, and has no extractor; give --ivectors or --online-ivectors", folder,
       node->dim);
}

}  // namespace doppio::nnet3bin
