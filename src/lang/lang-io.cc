// The files of a lang directory.

#include "base/error.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folder-update.h"
#include "io/folders.h"
#include "lang/lang.h"
#include "lang/word-positions.h"
#include "wfst/fst-io.h"

namespace doppio::lang {
namespace {

using Rows = std::vector<std::vector<int32_t>>;

Rows ReadRows(const std::string& rxfilename) {
  Rows rows;
  ForEachLine(rxfilename, [&](std::string_view line) {
    std::vector<int32_t>& row = rows.emplace_back();
    for (const std::string_view field : SplitWords(line)) {
      const auto number = ParseNumber<int32_t>(field);
      if (!number) Fail("expected an integer, found '{}'", Printable(field));
      row.push_back(*number);
    }
  });
  return rows;
}

int32_t ReadOneInteger(const std::string& path) {
  const std::vector<int32_t> numbers = ReadIntegers(path);
  if (numbers.size() != 1) Fail("{}: expected one integer, found {}", path, numbers.size());
  return numbers[0];
}

// The same lines with names and with numbers, as stem.txt and stem.int.
struct TwinFiles {
  std::string names;
  std::string numbers;

  void Add(const wfst::SymbolTable& table, std::span<const int32_t> ids, std::string_view after = "\n") {
    (names += table.Spell(ids)) += after;
    (numbers += Join(ids, " ")) += after;
  }
  void Write(io::FolderUpdate& folder, const std::string& stem) const {
    folder.WriteText(stem + ".txt", names);
    folder.WriteText(stem + ".int", numbers);
  }
  static void Remove(io::FolderUpdate& folder, const std::string& stem) {
    for (const char* ending : {".txt", ".int"}) folder.Remove(stem + ending);
  }
};

void WritePhoneList(io::FolderUpdate& folder, const std::string& stem, const Lang& lang,
                    const std::vector<int32_t>& phones) {
  TwinFiles files;
  for (const int32_t phone : phones) files.Add(lang.phones, {&phone, 1});
  files.Write(folder, stem);
  folder.WriteText(stem + ".csl", Join(phones, ":") + "\n");
}

// Where each phone stands in its word. There is no such file unless phones are marked with their positions.
void WriteWordBoundaries(io::FolderUpdate& folder, const std::string& stem, const Lang& lang) {
  if (!HasWordPositions(lang.phones)) return TwinFiles::Remove(folder, stem);
  TwinFiles files;
  for (const int32_t phone : lang.topology.phones()) {
    files.Add(lang.phones, {&phone, 1}, fmt::format(" {}\n", WordBoundaryName(lang.phones.Symbol(phone))));
  }
  files.Write(folder, stem);
}

void WritePronunciations(io::FolderUpdate& folder, const std::string& stem, const Lang& lang) {
  TwinFiles files;
  const auto add = [&](int32_t word, std::span<const int32_t> phones) {
    files.Add(lang.words, std::vector{word, word}, " ");
    files.Add(lang.phones, phones);
  };
  add(kEpsilon, {&lang.silence, 1});
  for (const auto& [word, alternatives] : lang.pronunciations) {
    for (const std::vector<int32_t>& phones : alternatives) add(word, phones);
  }
  files.Write(folder, stem);
}

void WritePhoneFiles(io::FolderUpdate& folder, const Lang& lang) {
  TwinFiles sets;
  std::vector<int32_t> silent;
  std::vector<int32_t> spoken;
  for (const std::vector<int32_t>& set : lang.phone_sets) {
    sets.Add(lang.phones, set);
    std::vector<int32_t>& kind = set.front() == lang.silence ? silent : spoken;
    kind.insert(kind.end(), set.begin(), set.end());
  }
  sets.Write(folder, "phones/sets");
  WritePhoneList(folder, "phones/silence", lang, silent);
  WritePhoneList(folder, "phones/context_indep", lang, silent);
  WritePhoneList(folder, "phones/nonsilence", lang, spoken);
  WritePhoneList(folder, "phones/optional_silence", lang, {lang.silence});
  WritePhoneList(folder, "phones/disambig", lang, lang.disambiguation);
  WriteWordBoundaries(folder, "phones/word_boundary", lang);
  WritePronunciations(folder, "phones/align_lexicon", lang);
}

}  // namespace

std::vector<int32_t> ReadIntegers(const std::string& rxfilename) {
  std::vector<int32_t> numbers;
  for (const std::vector<int32_t>& row : ReadRows(rxfilename)) numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

void WriteLang(const std::string& directory, const Lang& lang) {
  io::FolderUpdate folder(directory);
  folder.WriteText("phones.txt", wfst::ToText(lang.phones));
  folder.WriteText("words.txt", wfst::ToText(lang.words));
  folder.WriteObject("topo", lang.topology, false);
  WritePhoneFiles(folder, lang);
  if (lang.oov) {
    TwinFiles oov;
    oov.Add(lang.words, {&*lang.oov, 1});
    oov.Write(folder, "oov");
  } else {
    TwinFiles::Remove(folder, "oov");
  }
  folder.WriteBinary("L.fst", [&](Writer& out) { wfst::WriteFst(out, lang.lexicon); });
  folder.WriteBinary("L_disambig.fst", [&](Writer& out) { wfst::WriteFst(out, lang.disambiguated_lexicon); });
  folder.Commit();
}

namespace {

Lang ReadLangFiles(const std::string& directory) {
  Lang lang;
  lang.phones = wfst::ReadSymbolTable(directory + "/phones.txt");
  lang.words = wfst::ReadSymbolTable(directory + "/words.txt");
  lang.topology = ReadObject<hmm::Topology>(directory + "/topo");
  lang.phone_sets = ReadRows(directory + "/phones/sets.int");
  lang.silence = ReadOneInteger(directory + "/phones/optional_silence.int");
  lang.disambiguation = ReadIntegers(directory + "/phones/disambig.int");
  if (const std::string oov = directory + "/oov.int"; io::PathExists(oov)) lang.oov = ReadOneInteger(oov);
  const std::string pronunciations = directory + "/phones/align_lexicon.int";
  for (const std::vector<int32_t>& row : ReadRows(pronunciations)) {
    if (row.size() < 2) Fail("{}: expected a word twice and then its phones, found only '{}'", pronunciations, row[0]);
    if (row[0] != kEpsilon) lang.pronunciations[row[0]].emplace_back(row.begin() + 2, row.end());
  }
  lang.lexicon = wfst::ReadFst(directory + "/L.fst");
  lang.disambiguated_lexicon = wfst::ReadFst(directory + "/L_disambig.fst");
  return lang;
}

}  // namespace

Lang ReadLang(const std::string& directory) {
  Lang lang;
  io::ReadOneVersion(directory, {"words.txt"}, [&] { lang = ReadLangFiles(directory); });
  return lang;
}

}  // namespace doppio::lang
