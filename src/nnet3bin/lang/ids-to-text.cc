#include "nnet3bin/common/tool.h"
#include "wfst/symbol-table.h"

namespace doppio::nnet3bin {

void IdsToText(CommandLine& cli) {
  cli.Usage("Maps sequences of ids to their symbols.", "ids-to-text data/lang/words.txt ark:best.int ark,t:-");
  const auto [table, input, output] = cli.Parse("symbol-table", "ids-rspecifier", "text-wspecifier");

  const wfst::SymbolTable symbols = wfst::ReadSymbolTable(table);
  const auto spell = [&, &table = table](const std::string&, const std::vector<int32_t>& ids) {
    std::vector<std::string> words;
    WithContext(table, [&] {
      for (const int32_t id : ids) words.push_back(symbols.Symbol(id));
    });
    return words;
  };
  MapTable<std::vector<int32_t>, std::vector<std::string>>(input, output, "utterance", spell);
}

}  // namespace doppio::nnet3bin
