#include "base/command-line.h"
#include "base/log.h"
#include "decoder/lang/lang.h"

namespace doppio {

void PrepareLang(CommandLine& cli) {
  cli.Usage(
      "Makes a lang directory from a lexicon: symbol tables, L.fst, L_disambig.fst, the chain topology and lists of "
      "phones.",
      "prepare-lang lexicon.txt data/lang");
  LangOptions options;
  bool with_probabilities = false;
  cli.Add(options);
  cli.Add(with_probabilities, "with-probabilities", "Each line has the pronunciation's probability after the word");
  const auto [lexicon, directory] = cli.Parse("lexicon-in", "lang-dir-out");

  const Lang lang = MakeLang(ReadLexicon(lexicon, with_probabilities), options);
  WriteLang(directory, lang);
  Log("Wrote {} with {} words and {} phones.", directory, lang.pronunciations.size(), lang.phone_sets.size());
}

}  // namespace doppio
