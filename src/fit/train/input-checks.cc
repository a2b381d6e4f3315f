#include "fit/train/input-checks.h"

#include "base/text.h"
#include "cluster/messages.h"

namespace doppio::fit {
namespace {

template <typename T>
std::string DigestOf(const T& object) {
  return Digest().Add(io::Encode([&](Writer& out) { Write(out, object); })).ToString();
}

std::string DigestOf(const lang::Lexicon& lexicon) {
  Digest digest;
  for (const lang::Pronunciation& entry : lexicon)
    digest.Add(entry.word).Add(Join(entry.phones, " ")).Add({&entry.probability, 1});
  return digest.ToString();
}

std::string DigestOf(const Fst& fst) {
  Digest digest;
  for (const Fst::State& state : fst.states) {
    digest.Add({&state.final, 1});
    digest.Add(std::string_view(reinterpret_cast<const char*>(state.arcs.data()), state.arcs.size() * sizeof(Arc)));
  }
  return digest.ToString();
}

}  // namespace

void CheckEnoughIsLeft(const Corpus& corpus, const FitOptions& options, const std::string& advice, RunFolder& folder) {
  const bool accepted_before = cluster::FromFirstRank([&] { return folder.PredatesTidyText(); });
  std::string more = advice.empty() ? "" : ". " + advice;
  if (2 * corpus.unknown_words > corpus.num_words && options.num_epochs != 0 && !accepted_before) {
    Fail("{} of the transcripts' {} words would be trained as the unknown word{}", corpus.unknown_words,
         corpus.num_words, more);
  }
  const size_t dropped = corpus.dropped.size();
  const size_t total = corpus.train.size() + corpus.valid.size() + dropped;
  const bool allowed = static_cast<double>(dropped) <= options.max_dropped * static_cast<double>(total) &&
                       (corpus.DroppedShareOfAudio() <= options.max_dropped || accepted_before);
  if (!corpus.train.empty() && allowed) return;
  if (!folder.has_earlier_run() && cluster::CurrentRanks().leads()) {
    io::WriteWholeFile(folder.File("dropped.txt"), corpus.DroppedList());
    more += fmt::format(". All are listed in {}", folder.File("dropped.txt"));
  }
  if (!corpus.train.empty()) more += FormatMessage("; `max_dropped`=1 trains on the rest");
  Fail("{} of {} utterances cannot be used{}, such as '{}': {}{}", dropped, total,
       corpus.dropped_frames > 0 ? fmt::format(", with {:.0f}% of the audio", 100 * corpus.DroppedShareOfAudio()) : "",
       Printable(corpus.dropped[0].key), corpus.dropped[0].Reason(), more);
}

void CompareSignals(const Corpus& corpus, const FitOptions& options, bool resuming, Losses& losses, RunFolder& folder) {
  if (!resuming && corpus.found_late > 0)
    folder.Depart(FormatCount(corpus.found_late, "utterance") + " can now be used");
  if (corpus.lost.empty()) return;
  try {
    for (const auto& [item, cause] : corpus.lost) losses.Lose(item, cause);
    if (resuming && corpus.feature_dim > 0) return;
  } catch (const Error&) {
    if (resuming && !options.overwrite) throw;
  }
  folder.Depart(fmt::format("the audio, features or i-vectors changed, in {} such as '{}': {}",
                            FormatCount(std::ssize(corpus.lost), "utterance"),
                            Printable(corpus.lost[0].first.source.id), corpus.lost[0].second.what()));
}

// Without a manifest, only an exact digest can tell that the audio is the same. Release 0.1.0 added no words to a
// language model.
void CompareInputs(const RunInputs& inputs, bool has_manifest, RunFolder& folder) {
  RunSettings compared{{"the lexicon", DigestOf(inputs.language.lexicon())},
                       {"the feature options", Digest().Add(inputs.settings.features.config).ToString()},
                       {"the network", Digest().Add(inputs.recipe.xconfig).ToString()},
                       {"the model of --init", inputs.initial != nullptr ? DigestOf(*inputs.initial) : "none"}};
  RunSettings recorded;
  RunSettings mild;
  if (!inputs.corpus.recalled)
    (has_manifest ? recorded : mild)["the audio, features or i-vectors"] = inputs.corpus.signals.ToString();
  (folder.PredatesTidyText() && inputs.grammars.extends_lm() ? recorded : compared)["the language model"] =
      inputs.digests_grammar ? DigestOf(inputs.grammars.Whole()) : inputs.grammars.DigestOfGiven().ToString();
  if (const std::optional<Digest> noise = inputs.augmenter.conditions().RecordingsDigest())
    mild["the noise"] = noise->ToString();
  folder.Record(recorded);
  folder.Note(compared);
  folder.NoteMildly(mild);
}

}  // namespace doppio::fit
