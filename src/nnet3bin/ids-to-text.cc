#include "base/command-line.h"
#include "base/error.h"
#include "io/table.h"
#include "io/tally.h"
#include "wfst/symbol-table.h"

namespace doppio {

void IdsToText(CommandLine& cli) {
  cli.Usage("Maps sequences of ids to their symbols.", "ids-to-text data/lang/words.txt ark:best.int ark,t:-");
  const auto [table, input, output] = cli.Parse("symbol-table", "ids-rspecifier", "text-wspecifier");

  const SymbolTable symbols = ReadSymbolTable(table);
  TableWriter<std::vector<std::string>> writer(output);
  Tally tally(input);
  for (const auto& entry : TableReader<std::vector<int32_t>>(input)) {
    std::vector<std::string> words;
    WithContext(table + ": utterance", entry.key, [&] {
      for (const int32_t id : entry.value) words.push_back(symbols.Symbol(id));
    });
    writer.Write(entry.key, words);
    tally.Done();
  }
  tally.Finish();
  writer.Commit();
}

}  // namespace doppio
