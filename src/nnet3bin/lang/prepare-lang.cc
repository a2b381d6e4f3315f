#include "lang/lang.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void PrepareLang(CommandLine& cli) {
  cli.Usage(
      "Makes a lang directory from a lexicon: symbol tables, L.fst, L_disambig.fst, the chain topology and lists of "
      "phones.",
      "prepare-lang lexicon.txt data/lang");
  lang::LangOptions options;
  bool with_probabilities = false;
  cli.Add(options.silence_phone, "silence-phone", "Name of the phone that may stand between words");
  cli.Add(options.silence_probability, "silence-probability", "Its probability at each word boundary")
      .AtLeast(0)
      .Below(1);
  cli.Add(options.position_dependent_phones, "position-dependent-phones",
          "Mark each phone as the beginning (_B), inside (_I), end (_E) or whole (_S) of its word");
  cli.Add(options.oov, "oov", "A word of the lexicon that stands in for all missing words in transcripts");
  cli.Add(with_probabilities, "with-probabilities",
          "Each line must have the pronunciation's probability after the word");
  const auto [lexicon, directory] = cli.Parse("lexicon-in", "lang-dir-out");

  const lang::Lang lang = lang::MakeLang(lang::ReadLexicon(lexicon, {with_probabilities}), options);
  lang::WriteLang(directory, lang);
  Log("Wrote {} with {} words and {} phones.", directory, lang.pronunciations.size(), lang.phone_sets.size());
}

}  // namespace doppio::nnet3bin
