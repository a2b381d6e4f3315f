#include "fit/train/checkpoint.h"

#include <algorithm>
#include <array>
#include "base/digest.h"
#include "base/error.h"
#include "io/bytes.h"
#include "io/file.h"
#include "io/folders.h"
#include "nnet3/model/raw-model.h"
#include "wfst/fst-io.h"

namespace doppio::fit {
namespace {

template <typename Record>
auto FiguresOf(Record& round) {
  return std::array{&round.epoch,           &round.seconds,         &round.learning_rate,  &round.dropout,
                    &round.train_objective, &round.valid_objective, &round.word_error_rate};
}

void ExpectKnownVersion(Reader& in) {
  const auto version = ReadField<int32_t>(in, "<FitCheckpoint>");
  if (version > Checkpoint::kFormatVersion) {
    Fail(ErrorKind::kUnsupported, "it has format version {}, and this Doppio reads up to {}", version,
         Checkpoint::kFormatVersion);
  }
}

std::string Trailer(std::string_view body) { return fmt::format("<Digest> {:016x}\n", Digest().Add(body).value()); }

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
  wfst::WriteFst(out, checkpoint.targets.phone_lm);
  Write(out, checkpoint.nnet);
  WriteField(out, "<NumAveraged>", checkpoint.num_averaged);
  if (checkpoint.num_averaged > 0) Write(out, checkpoint.average);
  out.WriteToken("</FitCheckpoint>");
}

void Read(Reader& in, Checkpoint& checkpoint) {
  ExpectKnownVersion(in);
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
    if (round.renorm.rows() > 0 && round.renorm.cols() != 4) Fail("a round has figures of the wrong shape");
  }
  Read(in, checkpoint.targets.tree);
  Read(in, checkpoint.targets.transitions);
  checkpoint.targets.phone_lm = wfst::ReadFst(in);
  Read(in, checkpoint.nnet);
  checkpoint.num_averaged = ReadField<int32_t>(in, "<NumAveraged>");
  if (checkpoint.num_averaged > 0) Read(in, checkpoint.average);
  in.Expect("</FitCheckpoint>");
  if (checkpoint.position.epoch < 0 || checkpoint.position.minibatch < 0) Fail("its position is negative");
}

void WriteCheckpoint(const std::string& path, const Checkpoint& checkpoint) {
  const std::string body = io::Encode([&](Writer& out) { Write(out, checkpoint); });
  Output file(path);
  file.Write(body);
  file.Write(Trailer(body));
  file.Commit();
}

Checkpoint ReadCheckpoint(const std::string& path) {
  std::string bytes = io::ReadWholeFile(path);
  const size_t size = bytes.size() - std::min(bytes.size(), Trailer("").size());
  const bool intact = bytes.ends_with(Trailer(std::string_view(bytes).substr(0, size)));
  return WithContext(path, [&] {
    if (bytes.empty()) Fail("it is empty");
    Checkpoint checkpoint;
    io::Decode(std::move(bytes), path, [&](Reader& in) {
      if (intact) return Read(in, checkpoint);
      ExpectKnownVersion(in);  // A later release may end the file in another way.
      Fail("it is truncated or damaged: its checksum does not match");
    });
    return checkpoint;
  });
}

}  // namespace doppio::fit
