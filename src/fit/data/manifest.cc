#include "fit/data/manifest.h"

#include <algorithm>
#include <set>

#include "base/error.h"
#include "base/text.h"

namespace doppio::fit {
namespace {

void WriteString(Writer& out, std::string_view text) {
  out.WriteInt(static_cast<int32_t>(text.size()));
  out.WriteRaw(text);
}

std::string ReadString(Reader& in) {
  const int32_t size = in.ReadInt();
  in.CheckCount(size, 1, "bytes of text");
  std::string text(size, '\0');
  in.ReadRaw(text.data(), text.size());
  return text;
}

void WriteCuts(Writer& out, const Cuts& cuts) {
  WriteField(out, "<Cuts>", static_cast<int32_t>(cuts.size()));
  for (const auto& [id, cut] : cuts) {
    WriteString(out, id);
    WriteString(out, cut.failure);
    std::vector<int32_t> numbers;
    for (const Cut::Piece& piece : cut.pieces) numbers.insert(numbers.end(), {piece.begin, piece.end, piece.words});
    out.WriteIntList(numbers);
  }
}

Cuts ReadCuts(Reader& in) {
  Cuts cuts;
  for (auto left = ReadField<int32_t>(in, "<Cuts>"); left > 0; --left) {
    Cut& cut = cuts[ReadString(in)];
    cut.failure = ReadString(in);
    const std::vector<int32_t> numbers = in.ReadIntList();
    if (numbers.size() % 3 != 0 || std::any_of(numbers.begin(), numbers.end(), [](int32_t n) { return n < 0; }))
      Fail("the pieces of a recording are damaged");
    for (size_t i = 0; i < numbers.size(); i += 3) cut.pieces.push_back({numbers[i], numbers[i + 1], numbers[i + 2]});
  }
  return cuts;
}

}  // namespace

void Write(Writer& out, const Manifest& manifest) {
  WriteField(out, "<FitManifest>", Manifest::kFormatVersion);
  for (const Manifest::List* list : {&manifest.train, &manifest.valid}) {
    WriteField(out, "<Utterances>", static_cast<int32_t>(list->size()));
    for (const auto& [id, entry] : *list) {
      WriteString(out, id);
      WriteString(out, entry.speaker);
      WriteString(out, entry.text);
      Write(out, entry.dropped);
      if (entry.dropped) WriteString(out, entry.cause);
      out.WriteInt(entry.measures.frames);
      out.WriteRaw(&entry.measures.samples, sizeof entry.measures.samples);
      out.WriteRaw(&entry.measures.ivectors, sizeof entry.measures.ivectors);
      out.WriteRaw(&entry.measures.signature, sizeof entry.measures.signature);
    }
  }
  WriteCuts(out, manifest.cuts);
  WriteField(out, "<GlobalStats>", manifest.global_stats);
  WriteField(out, "<Speakers>", static_cast<int32_t>(manifest.speaker_stats.size()));
  for (const auto& [speaker, stats] : manifest.speaker_stats) {
    WriteString(out, speaker);
    Write(out, stats);
  }
}

void Read(Reader& in, Manifest& manifest) {
  Read(in, manifest, [](std::string_view) { return false; });
}

void Read(Reader& in, Manifest& manifest, FunctionRef<bool(std::string_view)> listed) {
  const auto version = ReadField<int32_t>(in, "<FitManifest>");
  if (version > Manifest::kFormatVersion) {
    Fail(ErrorKind::kUnsupported, "it has format version {}, and this Doppio reads up to {}", version,
         Manifest::kFormatVersion);
  }
  for (Manifest::List* list : {&manifest.train, &manifest.valid}) {
    for (auto left = ReadField<int32_t>(in, "<Utterances>"); left > 0; --left) {
      auto& [id, entry] = *list->try_emplace(list->end(), ReadString(in));
      std::string speaker = ReadString(in);
      std::string text = ReadString(in);
      if (!listed(id)) {
        entry.speaker = std::move(speaker);
        entry.text = std::move(text);
      }
      Read(in, entry.dropped);
      if (entry.dropped && version > 1) entry.cause = ReadString(in);
      entry.measures.frames = in.ReadInt();
      in.ReadRaw(&entry.measures.samples, sizeof entry.measures.samples);
      in.ReadRaw(&entry.measures.ivectors, sizeof entry.measures.ivectors);
      in.ReadRaw(&entry.measures.signature, sizeof entry.measures.signature);
      if (entry.measures.frames < 0 || entry.measures.samples < 0) Fail("an utterance has a negative length");
    }
  }
  if (version < 2) return;
  manifest.cuts = ReadCuts(in);
  manifest.global_stats = ReadField<DoubleMatrix>(in, "<GlobalStats>");
  for (auto left = ReadField<int32_t>(in, "<Speakers>"); left > 0; --left) {
    DoubleMatrix& stats = manifest.speaker_stats[ReadString(in)];
    Read(in, stats);
  }
}

int64_t RestoreUnlisted(const Manifest::List& list, double most, data::DataDir& dir) {
  const auto is_known = [&](const data::Utterance& utterance) { return list.contains(utterance.id); };
  const int64_t count = std::ssize(list) - std::ssize(dir.utterances);
  if (count <= 0 || static_cast<double>(count) > most * static_cast<double>(list.size()) ||
      !std::all_of(dir.utterances.begin(), dir.utterances.end(), is_known)) {
    return 0;
  }
  std::vector<data::Utterance> all;
  std::set<std::string_view> restored;
  auto present = dir.utterances.begin();
  for (const auto& [id, entry] : list) {
    if (present != dir.utterances.end() && present->id == id) {
      all.push_back(std::move(*present++));
    } else {
      all.push_back({.id = id, .speaker = entry.speaker, .words = data::Transcript::Of(SplitWords(entry.text))});
      restored.insert(id);
    }
  }
  dir.utterances = std::move(all);
  std::erase_if(dir.faults, [&](const data::DataFault& fault) { return restored.contains(fault.key); });
  return count;
}

}  // namespace doppio::fit
