// The files of a lang directory.

#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "base/error.h"
#include "base/text.h"
#include "decoder/lang/lang.h"
#include "io/file.h"
#include "wfst/fst-io.h"

namespace doppio {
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

void CreateDirectories(const std::string& path) {
  for (size_t end = 0; end != std::string::npos;) {
    end = path.find('/', end + 1);
    const std::string part = path.substr(0, end);
    if (mkdir(part.c_str(), 0777) != 0 && errno != EEXIST) Fail("cannot create {}: {}", part, SystemReason());
  }
}

void WriteText(const std::string& path, std::string_view text) {
  Output output(path);
  output.Write(text);
  output.Commit();
}

// The same lines with names and with numbers, as stem.txt and stem.int.
struct TwinFiles {
  std::string names;
  std::string numbers;

  void Add(const SymbolTable& table, std::span<const int32_t> ids, std::string_view after = "\n") {
    (names += table.Spell(ids)) += after;
    (numbers += Join(ids, " ")) += after;
  }
  void Write(const std::string& stem) const {
    WriteText(stem + ".txt", names);
    WriteText(stem + ".int", numbers);
  }
  static void Remove(const std::string& stem) {
    for (const char* ending : {".txt", ".int"}) unlink((stem + ending).c_str());
  }
};

void WritePhoneList(const std::string& stem, const Lang& lang, const std::vector<int32_t>& phones) {
  TwinFiles files;
  for (const int32_t phone : phones) files.Add(lang.phones, {&phone, 1});
  files.Write(stem);
  WriteText(stem + ".csl", Join(phones, ":") + "\n");
}

// Where each phone stands in its word. There is no such file unless phones are marked with their positions.
void WriteWordBoundaries(const std::string& stem, const Lang& lang) {
  static const std::map<std::string, std::string> kPlaces = {
      {"_B", " begin\n"}, {"_E", " end\n"}, {"_I", " internal\n"}, {"_S", " singleton\n"}};
  TwinFiles files;
  for (const int32_t phone : lang.topology.phones()) {
    const std::string& name = lang.phones.Symbol(phone);
    const auto place = kPlaces.find(name.substr(name.size() > 2 ? name.size() - 2 : 0));
    if (phone != lang.silence && place == kPlaces.end()) return TwinFiles::Remove(stem);
    files.Add(lang.phones, {&phone, 1}, phone == lang.silence ? " nonword\n" : place->second);
  }
  files.Write(stem);
}

void WritePronunciations(const std::string& stem, const Lang& lang) {
  TwinFiles files;
  const auto add = [&](int32_t word, std::span<const int32_t> phones) {
    files.Add(lang.words, std::vector{word, word}, " ");
    files.Add(lang.phones, phones);
  };
  add(kEpsilon, {&lang.silence, 1});
  for (const auto& [word, alternatives] : lang.pronunciations) {
    for (const std::vector<int32_t>& phones : alternatives) add(word, phones);
  }
  files.Write(stem);
}

void WritePhoneFiles(const std::string& directory, const Lang& lang) {
  TwinFiles sets;
  std::vector<int32_t> silent;
  std::vector<int32_t> spoken;
  for (const std::vector<int32_t>& set : lang.phone_sets) {
    sets.Add(lang.phones, set);
    std::vector<int32_t>& kind = set.front() == lang.silence ? silent : spoken;
    kind.insert(kind.end(), set.begin(), set.end());
  }
  sets.Write(directory + "sets");
  WritePhoneList(directory + "silence", lang, silent);
  WritePhoneList(directory + "context_indep", lang, silent);
  WritePhoneList(directory + "nonsilence", lang, spoken);
  WritePhoneList(directory + "optional_silence", lang, {lang.silence});
  WritePhoneList(directory + "disambig", lang, lang.disambiguation);
  WriteWordBoundaries(directory + "word_boundary", lang);
  WritePronunciations(directory + "align_lexicon", lang);
}

}  // namespace

std::vector<int32_t> ReadIntegers(const std::string& rxfilename) {
  std::vector<int32_t> numbers;
  for (const std::vector<int32_t>& row : ReadRows(rxfilename)) numbers.insert(numbers.end(), row.begin(), row.end());
  return numbers;
}

void WriteLang(const std::string& directory, const Lang& lang) {
  if (directory.empty()) Fail("the name of the lang directory is empty");
  CreateDirectories(directory + "/phones");
  WriteSymbolTable(directory + "/phones.txt", lang.phones);
  WriteSymbolTable(directory + "/words.txt", lang.words);
  WriteObject(directory + "/topo", lang.topology, false);
  WritePhoneFiles(directory + "/phones/", lang);
  if (lang.oov) {
    TwinFiles oov;
    oov.Add(lang.words, {&*lang.oov, 1});
    oov.Write(directory + "/oov");
  } else {
    TwinFiles::Remove(directory + "/oov");
  }
  WriteFst(directory + "/L.fst", lang.lexicon);
  WriteFst(directory + "/L_disambig.fst", lang.disambiguated_lexicon);
}

Lang ReadLang(const std::string& directory) {
  Lang lang;
  lang.phones = ReadSymbolTable(directory + "/phones.txt");
  lang.words = ReadSymbolTable(directory + "/words.txt");
  lang.topology = ReadObject<Topology>(directory + "/topo");
  lang.phone_sets = ReadRows(directory + "/phones/sets.int");
  lang.silence = ReadOneInteger(directory + "/phones/optional_silence.int");
  lang.disambiguation = ReadIntegers(directory + "/phones/disambig.int");
  if (const std::string oov = directory + "/oov.int"; access(oov.c_str(), F_OK) == 0) lang.oov = ReadOneInteger(oov);
  const std::string pronunciations = directory + "/phones/align_lexicon.int";
  for (const std::vector<int32_t>& row : ReadRows(pronunciations)) {
    if (row.size() < 2) Fail("{}: expected a word twice and then its phones, found only '{}'", pronunciations, row[0]);
    if (row[0] != kEpsilon) lang.pronunciations[row[0]].emplace_back(row.begin() + 2, row.end());
  }
  lang.lexicon = ReadFst(directory + "/L.fst");
  lang.disambiguated_lexicon = ReadFst(directory + "/L_disambig.fst");
  return lang;
}

}  // namespace doppio
