#include "lang/lang.h"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "wfst/structure.h"

namespace doppio::lang {
namespace {

struct Entry {
  int32_t word = 0;
  std::vector<int32_t> phones;
  float cost = 0;
};

std::string_view PositionSuffix(size_t position, size_t length) {
  if (length == 1) return "_S";
  if (position == 0) return "_B";
  return position + 1 == length ? "_E" : "_I";
}

// Silence comes first, and is the only phone that keeps a form without a position.
void AddPhones(const Lexicon& lexicon, const LangOptions& options, Lang& lang) {
  std::set<std::string> others;
  for (const Pronunciation& entry : lexicon) others.insert(entry.phones.begin(), entry.phones.end());
  others.erase(options.silence_phone);
  std::vector<std::string> names{options.silence_phone};
  names.insert(names.end(), others.begin(), others.end());

  lang.phones.Add("<eps>");
  std::vector<int32_t> all;
  for (const std::string& name : names) {
    std::vector<int32_t>& set = lang.phone_sets.emplace_back();
    if (name == options.silence_phone || !options.position_dependent_phones) set.push_back(lang.phones.Add(name));
    if (options.position_dependent_phones) {
      for (const char* suffix : {"_B", "_E", "_I", "_S"}) set.push_back(lang.phones.Add(name + suffix));
    }
    all.insert(all.end(), set.begin(), set.end());
  }
  lang.silence = all.front();
  lang.topology = hmm::Topology::Chain(all);
}

std::vector<Entry> AddWords(const Lexicon& lexicon, bool position_dependent, Lang& lang) {
  lang.words.Add("<eps>");
  std::vector<Entry> entries;
  for (const auto& [word, phones, probability] : lexicon) {
    Entry entry{lang.words.Add(word), {}, -std::log(probability)};
    for (size_t i = 0; i < phones.size(); ++i) {
      const std::string_view suffix = position_dependent ? PositionSuffix(i, phones.size()) : "";
      entry.phones.push_back(lang.phones.Add(phones[i] + std::string(suffix)));
    }
    auto& known = lang.pronunciations[entry.word];
    if (std::find(known.begin(), known.end(), entry.phones) != known.end()) continue;
    known.push_back(entry.phones);
    entries.push_back(std::move(entry));
  }
  for (const char* symbol : {"#0", "<s>", "</s>"}) lang.words.Add(symbol);
  return entries;
}

int32_t DisambiguationSymbol(Lang& lang, size_t number) {
  while (lang.disambiguation.size() <= number) {
    lang.disambiguation.push_back(lang.phones.Add(fmt::format("#{}", lang.disambiguation.size())));
  }
  return lang.disambiguation[number];
}

// Ends with #1, #2, ... each pronunciation that is shared by words or is the start of another.
void Disambiguate(std::vector<Entry>& entries, Lang& lang) {
  std::map<std::vector<int32_t>, std::vector<Entry*>> users;
  for (Entry& entry : entries) users[entry.phones].push_back(&entry);
  for (auto place = users.begin(); place != users.end(); ++place) {
    const auto& [phones, group] = *place;
    const auto next = std::next(place);  // In this order, what it is the start of comes right after it.
    const bool is_prefix = next != users.end() && next->first.size() > phones.size() &&
                           std::equal(phones.begin(), phones.end(), next->first.begin());
    if (group.size() == 1 && !is_prefix) continue;
    for (size_t i = 0; i < group.size(); ++i) group[i]->phones.push_back(DisambiguationSymbol(lang, i + 1));
  }
}

constexpr int32_t kWordBoundary = 0;  // The state of L where words begin.

// `silence` is the labels of the optional silence, which may come at the start and after each word.
Fst MakeLexiconFst(const std::vector<Entry>& entries, const std::vector<int32_t>& silence, float probability) {
  Fst fst;
  fst.start = fst.AddState();
  fst.states[kWordBoundary].final = 0;
  std::vector<std::pair<int32_t, float>> endings{{kWordBoundary, -std::log1p(-probability)}};
  if (probability > 0) {
    endings.emplace_back(fst.AddState(), -std::log(probability));
    for (size_t i = 0; i < silence.size(); ++i) {
      const int32_t from = fst.NumStates() - 1;
      fst.AddArc(from, {silence[i], kEpsilon, 0, i + 1 < silence.size() ? fst.AddState() : kWordBoundary});
    }
    fst.start = fst.AddState();
    for (const auto& [state, cost] : endings) fst.AddArc(fst.start, {kEpsilon, kEpsilon, cost, state});
  }
  for (const Entry& entry : entries) {
    int32_t from = kWordBoundary;
    int32_t word = entry.word;
    float cost = entry.cost;
    for (size_t i = 0; i + 1 < entry.phones.size(); ++i) {
      const int32_t next = fst.AddState();
      fst.AddArc(from, {entry.phones[i], std::exchange(word, kEpsilon), std::exchange(cost, 0), next});
      from = next;
    }
    for (const auto& [state, ending] : endings) fst.AddArc(from, {entry.phones.back(), word, cost + ending, state});
  }
  return fst;
}

}  // namespace

Lang MakeLang(Lexicon lexicon, const LangOptions& options) {
  if (SplitWords(options.silence_phone).size() != 1) Fail("the silence phone's name must be one word");
  CheckPronunciation({"silence", {options.silence_phone}});
  for (const Pronunciation& entry : lexicon) CheckPronunciation(entry);
  std::stable_sort(lexicon.begin(), lexicon.end(), [](const auto& a, const auto& b) { return a.word < b.word; });

  Lang lang;
  AddPhones(lexicon, options, lang);
  std::vector<Entry> entries = AddWords(lexicon, options.position_dependent_phones, lang);
  if (!options.oov.empty()) {
    lang.oov = lang.words.Find(options.oov);
    if (!lang.oov || !lang.pronunciations.contains(*lang.oov)) {
      Fail("the lexicon has no word '{}' to stand for missing words", Printable(options.oov));
    }
  }
  lang.lexicon = MakeLexiconFst(entries, {lang.silence}, options.silence_probability);

  const int32_t back_off = DisambiguationSymbol(lang, 0);
  Disambiguate(entries, lang);
  const int32_t after_silence = DisambiguationSymbol(lang, lang.disambiguation.size());
  lang.disambiguated_lexicon = MakeLexiconFst(entries, {lang.silence, after_silence}, options.silence_probability);
  lang.disambiguated_lexicon.AddArc(kWordBoundary, {back_off, lang.words.Add("#0"), 0, kWordBoundary});
  wfst::SortArcs(lang.lexicon, Side::kOutput);
  wfst::SortArcs(lang.disambiguated_lexicon, Side::kOutput);
  return lang;
}

}  // namespace doppio::lang
