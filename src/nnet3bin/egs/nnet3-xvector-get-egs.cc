#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "nnet3bin/egs/many-tables.h"
#include "train/example.h"

namespace doppio::nnet3bin {
namespace {

struct XvectorEgsOptions {
  bool compress = true;
  int32_t num_pdfs = -1;
};

struct LabelledRange {
  int32_t output = 0;
  int32_t first = 0;
  int32_t length = 0;
  int32_t label = 0;
};

using LabelledRanges = std::map<std::string, std::vector<LabelledRange>>;

int32_t ParseField(std::string_view name, std::string_view text, int32_t least,
                   int32_t end = std::numeric_limits<int32_t>::max()) {
  const std::optional<int32_t> number = ParseNumber<int32_t>(text);
  if (!number || *number < least) Fail("the {} is '{}', but must be an integer from {}", name, Printable(text), least);
  if (*number >= end) Fail("the {} is {}, but there are only {}, counted from 0", name, *number, end);
  return *number;
}

LabelledRanges ReadRanges(const std::string& rxfilename, int32_t outputs, int32_t labels) {
  LabelledRanges ranges;
  ForEachLine(rxfilename, [&](std::string_view line) {
    const std::vector<std::string_view> fields = SplitWords(line);
    if (fields.size() != 6) {
      Fail("there are {} fields where 6 are expected: utterance, output, archive, first frame, length and label",
           fields.size());
    }
    ranges[std::string(fields[0])].push_back(
        {ParseField("output", fields[1], 0, outputs), ParseField("first frame", fields[3], 0),
         ParseField("length", fields[4], 1), ParseField("label", fields[5], 0, labels)});
  });
  return ranges;
}

std::string KeyOf(const std::string& utterance, const LabelledRange& range) {
  return fmt::format("{}-{}-{}-{}", utterance, range.first, range.length, range.label);
}

// As in Kaldi, a range that overruns the utterance slides back.
Example Cut(const XvectorEgsOptions& options, const Matrix& features, const LabelledRange& range) {
  const int32_t first = std::min(range.first, features.rows() - range.length);
  const std::span<const float> values =
      features.values().subspan(size_t{1} * first * features.cols(), size_t{1} * range.length * features.cols());
  GeneralMatrix input(Matrix(range.length, features.cols(), Vector(values.begin(), values.end())));
  if (options.compress) input.Compress();
  io::SparseMatrix label(options.num_pdfs);
  label.Add(range.label, 1);
  label.EndRow();
  Example example;
  example.io.push_back({"input", FrameIndexes(0, range.length), std::move(input)});
  example.io.push_back({"output", FrameIndexes(0, 1), std::move(label)});
  return example;
}

void GetXvectorExamples(const XvectorEgsOptions& options, const std::string& ranges_rxfilename,
                        const std::string& features_rspecifier, std::span<const std::string> wspecifiers) {
  if (options.num_pdfs <= 0) Fail("--num-pdfs is required: the number of classes, at least 1");
  const LabelledRanges ranges =
      ReadRanges(ranges_rxfilename, static_cast<int32_t>(wspecifiers.size()), options.num_pdfs);
  auto writers = OpenManyTables<Example>(wspecifiers);
  io::TableReader<Matrix> reader(features_rspecifier);
  Tally tally(features_rspecifier, "ranges");
  std::set<std::string> seen;
  for (const io::TableEntry<Matrix>& entry : reader) {
    const auto found = ranges.find(entry.key);
    if (found == ranges.end()) {
      tally.Skip(entry.key, "it is not in " + ranges_rxfilename);
      continue;
    }
    seen.insert(entry.key);
    WithContext(reader.origin() + ": utterance", entry.key, [&] { CheckFinite(entry.value); });
    for (const LabelledRange& range : found->second) {
      const std::string key = KeyOf(entry.key, range);
      if (range.length > entry.value.rows()) {
        tally.Skip(key, fmt::format("the utterance has only {} frames", entry.value.rows()));
        continue;
      }
      writers[range.output].Write(key, Cut(options, entry.value, range));
      tally.Done();
    }
  }
  for (const auto& [utterance, list] : ranges) {
    if (seen.contains(utterance)) continue;
    for (const LabelledRange& range : list) tally.Skip(KeyOf(utterance, range), "its utterance has no features");
  }
  tally.Finish();
  for (io::TableWriter<Example>& writer : writers) writer.Commit();
}

}  // namespace

void Nnet3XvectorGetEgs(CommandLine& cli) {
  cli.Usage(
      "Cuts stretches of features into examples with one label each. A line of the ranges file has an utterance, "
      "the number of an output (from 0), an unused field, the first frame, the length and the label.",
      "nnet3-xvector-get-egs --num-pdfs=5000 ranges.1 scp:feats.scp ark:egs.1.ark ark:egs.2.ark");
  XvectorEgsOptions options;
  cli.Add(options.compress, "compress", "Store the inputs with lossy compression");
  cli.Add(options.num_pdfs, "num-pdfs", "Number of classes, such as speakers; required");
  const std::vector<std::string> args =
      cli.ParseBetween(3, CommandLine::kUnlimited, "<ranges-in> <features-rspecifier> <egs-wspecifier>...");

  GetXvectorExamples(options, args[0], args[1], std::span(args).subspan(2));
}

}  // namespace doppio::nnet3bin
