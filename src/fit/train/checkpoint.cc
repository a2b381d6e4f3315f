#include "fit/train/checkpoint.h"

#include "base/error.h"
#include "base/text.h"
#include "fit/files.h"
#include "nnet3/model/raw-model.h"
#include "wfst/fst-io.h"

namespace doppio {
namespace {

std::string OnOneLine(std::string_view value) { return Printable(Trim(value), 4 * value.size()); }

template <typename Record>
auto FiguresOf(Record& round) {
  return std::array{&round.epoch,           &round.seconds,         &round.learning_rate,  &round.dropout,
                    &round.train_objective, &round.valid_objective, &round.word_error_rate};
}

}  // namespace

void Write(Writer& out, const Checkpoint& checkpoint) {
  WriteField(out, "<FitCheckpoint>", Checkpoint::kFormatVersion);
  WriteField(out, "<Epoch>", checkpoint.position.epoch);
  WriteField(out, "<Minibatch>", checkpoint.position.minibatch);
  WriteField(out, "<NumThreads>", checkpoint.num_threads);
  WriteField(out, "<Realigned>", checkpoint.realigned);
  WriteField(out, "<Rounds>", static_cast<int32_t>(checkpoint.rounds.size()));
  for (const RoundRecord& round : checkpoint.rounds) {
    for (const double* figure : FiguresOf(round)) Write(out, *figure);
    Write(out, round.renorm);
  }
  Write(out, checkpoint.targets.tree);
  Write(out, checkpoint.targets.transitions);
  WriteFst(out, checkpoint.targets.phone_lm);
  Write(out, checkpoint.nnet);
  WriteField(out, "<NumAveraged>", checkpoint.num_averaged);
  if (checkpoint.num_averaged > 0) Write(out, checkpoint.average);
  out.WriteToken("</FitCheckpoint>");
}

void Read(Reader& in, Checkpoint& checkpoint) {
  const auto version = ReadField<int32_t>(in, "<FitCheckpoint>");
  if (version > Checkpoint::kFormatVersion) {
    Fail("it has format version {}, and this Doppio reads up to {}", version, Checkpoint::kFormatVersion);
  }
  checkpoint.position.epoch = ReadField<int32_t>(in, "<Epoch>");
  checkpoint.position.minibatch = ReadField<int32_t>(in, "<Minibatch>");
  checkpoint.num_threads = ReadField<int32_t>(in, "<NumThreads>");
  checkpoint.realigned = ReadField<bool>(in, "<Realigned>");
  const auto rounds = ReadField<int32_t>(in, "<Rounds>");
  in.CheckCount(rounds, sizeof(double), "rounds");
  checkpoint.rounds.resize(rounds);
  for (RoundRecord& round : checkpoint.rounds) {
    for (double* figure : FiguresOf(round)) Read(in, *figure);
    Read(in, round.renorm);
  }
  Read(in, checkpoint.targets.tree);
  Read(in, checkpoint.targets.transitions);
  checkpoint.targets.phone_lm = ReadFst(in);
  Read(in, checkpoint.nnet);
  checkpoint.num_averaged = ReadField<int32_t>(in, "<NumAveraged>");
  if (checkpoint.num_averaged > 0) Read(in, checkpoint.average);
  in.Expect("</FitCheckpoint>");
  if (checkpoint.position.epoch < 0 || checkpoint.position.minibatch < 0) Fail("its position is negative");
}

void WriteRunSettings(const std::string& path, const RunSettings& settings) {
  std::string lines;
  for (const auto& [name, value] : settings) lines += fmt::format("{}={}\n", name, OnOneLine(value));
  WriteWholeFile(path, lines);
}

RunSettings ReadRunSettings(const std::string& path) {
  RunSettings settings;
  ForEachLine(path, [&](std::string_view line) {
    const size_t equals = line.find('=');
    if (equals == std::string_view::npos) Fail("expected name=value");
    settings[std::string(line.substr(0, equals))] = line.substr(equals + 1);
  });
  return settings;
}

std::string DescribeDifferences(const RunSettings& before, const RunSettings& now) {
  std::vector<std::string> differences;
  for (const auto& [name, value] : now) {
    const auto old = before.find(name);
    if (old == before.end() || old->second == OnOneLine(value)) continue;
    differences.push_back(name.starts_with("--") ? fmt::format("{} was '{}' and is now '{}'", name, old->second, value)
                                                 : name + " changed");
  }
  return Join(differences, "; ");
}

}  // namespace doppio
