#include "lang/const-arpa.h"
#include "nnet3bin/common/tool.h"

namespace doppio::nnet3bin {

void ArpaToConstArpa(CommandLine& cli) {
  cli.Usage("Converts an ARPA model whose words are ids into a G.carpa, for rescoring.",
            "arpa-to-const-arpa --bos-symbol=1 --eos-symbol=2 --unk-symbol=3 lm.int.arpa G.carpa");
  lang::ConstArpa::Symbols symbols;
  cli.Add(symbols.begin, "bos-symbol", "The id of <s>; required");
  cli.Add(symbols.end, "eos-symbol", "The id of </s>; required");
  cli.Add(symbols.unknown, "unk-symbol", "The id of the word that stands for those without a unigram; -1 for none")
      .AtLeast(-1);
  cli.Ignore("max-arpa-warnings", 30);
  const auto [input, output] = cli.Parse("arpa-in", "const-arpa-out");
  if (symbols.begin < 0 || symbols.end < 0) Fail("give --bos-symbol and --eos-symbol");
  Output file(output);
  const lang::NgramModel model = lang::ReadArpa(input);
  file.CommitObject(WithContext(input, [&] { return lang::ConstArpa(model, symbols); }), true);
}

}  // namespace doppio::nnet3bin
