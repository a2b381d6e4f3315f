#include "io/folders.h"
#include "lang/graph/grammar.h"
#include "nnet3bin/common/tool.h"
#include "wfst/fst-io.h"
#include "wfst/structure.h"

namespace doppio::nnet3bin {

void Arpa2fst(CommandLine& cli) {
  cli.Usage("Turns an ARPA language model into a graph over words.",
            "arpa2fst --disambig-symbol=#0 --read-symbol-table=data/lang/words.txt lm.arpa G.fst");
  lang::GrammarOptions options{.back_off_symbol = ""};
  std::string table_in;
  std::string table_out;
  bool keep_symbols = false;
  bool sort = true;
  cli.Add(options.begin_symbol, "bos-symbol", "What begins a sentence in the language model");
  cli.Add(options.end_symbol, "eos-symbol", "What ends a sentence in the language model");
  cli.Add(options.back_off_symbol, "disambig-symbol",
          "Input label of back-off arcs, usually #0. With one, the graph has no labels for the ends of a sentence");
  cli.Add(options.max_warnings, "max-arpa-warnings", "How many dropped n-grams to name; -1 for all");
  cli.Add(table_in, "read-symbol-table", "Take labels from this table; without it, the words are numbered here");
  cli.Add(table_out, "write-symbol-table", "Write the table that was used");
  cli.Add(keep_symbols, "keep-symbols", "Store the table in the graph; always done if it is neither read nor written");
  cli.Add(sort, "ilabel-sort", "Sort each state's arcs by input label");
  const std::vector<std::string> files = cli.ParseBetween(1, 2, "<arpa-in> [<fst-out>]");

  Output output(files.size() == 2 ? files[1] : "-");
  const lang::NgramModel model = lang::ReadArpa(files[0]);
  const wfst::SymbolTable words =
      table_in.empty() ? lang::NumberWords(model, options) : wfst::ReadSymbolTable(table_in);
  Fst grammar = WithContext(files[0], [&] { return lang::MakeGrammar(model, words, options); });
  if (sort) wfst::SortArcs(grammar, Side::kInput);
  if (!table_out.empty()) io::WriteWholeFile(table_out, wfst::ToText(words));
  keep_symbols = keep_symbols || (table_in.empty() && table_out.empty());
  wfst::CommitFst(output, grammar, wfst::FstType::kVector, keep_symbols ? &words : nullptr);
  Log("Wrote a grammar with {} states and {} arcs.", grammar.NumStates(), grammar.NumArcs());
}

}  // namespace doppio::nnet3bin
