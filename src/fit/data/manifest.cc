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
      out.WriteInt(entry.measures.frames);
      out.WriteRaw(&entry.measures.samples, sizeof entry.measures.samples);
      out.WriteRaw(&entry.measures.ivectors, sizeof entry.measures.ivectors);
      out.WriteRaw(&entry.measures.signature, sizeof entry.measures.signature);
    }
  }
}

void Read(Reader& in, Manifest& manifest) {
  if (const auto version = ReadField<int32_t>(in, "<FitManifest>"); version > Manifest::kFormatVersion) {
    Fail(ErrorKind::kUnsupported, "it has format version {}, and this Doppio reads up to {}", version,
         Manifest::kFormatVersion);
  }
  for (Manifest::List* list : {&manifest.train, &manifest.valid}) {
    for (auto left = ReadField<int32_t>(in, "<Utterances>"); left > 0; --left) {
      Manifest::Entry& entry = list->try_emplace(list->end(), ReadString(in))->second;
      entry.speaker = ReadString(in);
      entry.text = ReadString(in);
      Read(in, entry.dropped);
      entry.measures.frames = in.ReadInt();
      in.ReadRaw(&entry.measures.samples, sizeof entry.measures.samples);
      in.ReadRaw(&entry.measures.ivectors, sizeof entry.measures.ivectors);
      in.ReadRaw(&entry.measures.signature, sizeof entry.measures.signature);
      if (entry.measures.frames < 0 || entry.measures.samples < 0) Fail("an utterance has a negative length");
    }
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
      const std::vector<std::string_view> words = SplitWords(entry.text);
      all.push_back(
          {.id = id, .speaker = entry.speaker, .words = std::vector<std::string>(words.begin(), words.end())});
      restored.insert(id);
    }
  }
  dir.utterances = std::move(all);
  std::erase_if(dir.faults, [&](const data::DataFault& fault) { return restored.contains(fault.key); });
  return count;
}

}  // namespace doppio::fit
