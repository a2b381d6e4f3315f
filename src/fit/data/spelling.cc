#include "fit/data/spelling.h"

#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "base/integer-math.h"
#include "base/text.h"
#include "base/threads.h"
#include "base/unicode.h"

namespace doppio::fit {
namespace {

bool IsLower(const std::string& word) { return LowerCase(word) == word; }
bool IsUpper(const std::string& word) { return UpperCase(word) == word; }

// As opposed to a tag, or a symbol such as "!SIL" or "#0".
bool IsPlainWord(std::string_view word) { return word.starts_with('\'') || IsLetterOrDigit(TakeCharacter(word)); }

// A model that was trained on exact text may have a word with an odd space in it.
std::string NormalWord(const std::string& word) {
  std::string normal = NormalForm(word);
  return normal.empty() || normal.find(' ') != std::string::npos ? word : normal;
}

bool HasOnlyFirstCapital(std::string_view word) {
  while (word.size() > 1 && !IsLetterOrDigit(TakeCharacter(word))) {
  }
  return word.size() <= 1 || IsLower(std::string(word));
}

// On all threads.
void ForEachRun(std::span<data::DataDir* const> data, FunctionRef<void(std::span<data::Utterance>)> visit) {
  constexpr int64_t kLength = 20000;
  for (data::DataDir* dir : data) {
    const int64_t total = std::ssize(dir->utterances);
    ParallelForEach(CeilDiv(total, kLength), [&](int64_t run) {
      visit(std::span(dir->utterances).subspan(run * kLength, std::min(kLength, total - run * kLength)));
    });
  }
}

// By copying, so that the text stays in the memory that it has.
template <typename Words>
void Rewrite(const Words& words, data::Transcript& transcript) {
  const data::Transcript rewritten = data::Transcript::Of(words);
  transcript = rewritten;
}

}  // namespace

std::vector<std::string> Spell(std::string_view word, bool exact) {
  if (lang::IsTag(word) && !(exact && word[0] == '{')) return {exact ? ToLower(word) : FoldCase(word)};
  const std::string folded = exact ? ToLower(word) : FoldCase(word);
  std::vector<std::string> letters;
  for (std::string_view rest = folded; !rest.empty();) {
    const std::string_view from = rest;
    const bool reserved = TakeCharacter(rest) == '#';  // By symbol tables.
    if (from[0] != ' ') letters.emplace_back(reserved ? "hash" : from.substr(0, from.size() - rest.size()));
  }
  letters.shrink_to_fit();  // A lexicon keeps them.
  return letters;
}

Spelling::Spelling(lang::Lexicon& lexicon, std::span<data::DataDir* const> data, bool by_lexicon) {
  std::map<std::string, int32_t> ids;
  std::map<std::string, int32_t> namesakes;
  bool has_case = false;
  for (const lang::Pronunciation& entry : lexicon) {
    const std::string word = NormalWord(entry.word);
    if (ids.contains(word)) continue;
    ids[word] = Add(word);
    ++namesakes[FoldCase(word)];
    has_case |= IsPlainWord(word) && !IsUpper(word);
  }
  const size_t known = names_.size();

  std::mutex mutex;
  std::map<std::string, Uses> uses;
  ForEachRun(data, [&](std::span<data::Utterance> run) {
    std::unordered_map<std::string, Uses> own;
    for (data::Utterance& utterance : run) {
      if (!utterance.words) continue;
      std::vector<std::string> words;
      for (lang::WrittenWord& word : lang::FindWords({&utterance.words->text(), 1}, index_)) {
        Uses& count = own[word.text];
        ++(word.begins_sentence ? count.first : count.inside);
        words.push_back(std::move(word.text));
      }
      Rewrite(words, *utterance.words);
    }
    const std::lock_guard lock(mutex);
    for (const auto& [word, count] : own) {
      Uses& total = uses[word];
      total.first += count.first;
      total.inside += count.inside;
    }
  });
  std::map<std::string, Uses> listed;
  for (size_t id = 0; by_lexicon && id < known; ++id) listed[names_[id]] = {.inside = 1};
  FindStyle(by_lexicon ? listed : uses);

  // A quotation may go on into the next utterance, and so leave one of its marks on a commoner word.
  const auto quoted = [&](const std::string& form, Uses count) {
    if ((!form.starts_with('\'') && !form.ends_with('\'')) || index_.Find(form)) return false;
    const auto bare = uses.find(std::string(TrimPunctuation(form)));
    return bare != uses.end() && bare->second.inside + bare->second.first > count.inside + count.first;
  };
  std::map<int32_t, Forms> forms;
  std::unordered_map<std::string_view, int32_t> id_of_form;
  for (auto each = uses.rbegin(); each != uses.rend(); ++each) {  // Small letters first, since they say more.
    if (quoted(each->first, each->second)) continue;
    const std::optional<int32_t> id = index_.Find(each->first);
    forms[id_of_form[each->first] = id ? *id : Add(each->first)].insert(*each);
  }
  for (const auto& [form, count] : uses) {
    if (!id_of_form.contains(form)) id_of_form[form] = id_of_form.at(TrimPunctuation(form));
  }
  for (size_t id = 0; id < names_.size(); ++id) {
    if (id < known && (by_lexicon || namesakes[FoldCase(names_[id])] > 1)) continue;
    const auto found = forms.find(static_cast<int32_t>(id));
    names_[id] = found != forms.end() ? Usual(found->second) : Styled(names_[id], has_case);
    if (by_lexicon) names_[id] = Styled(names_[id], !IsUpper(names_[id]));
  }

  for (lang::Pronunciation& entry : lexicon) entry.word = names_[ids.at(NormalWord(entry.word))];
  ForEachRun(data, [&](std::span<data::Utterance> run) {
    for (data::Utterance& utterance : run) {
      if (!utterance.words) continue;
      std::vector<std::string_view> words;
      for (const std::string_view word : *utterance.words) words.emplace_back(names_[id_of_form.at(word)]);
      Rewrite(words, *utterance.words);
    }
  });
}

int32_t Spelling::Add(const std::string& word) {
  index_.Add(word, static_cast<int32_t>(names_.size()));
  names_.push_back(word);
  return static_cast<int32_t>(names_.size() - 1);
}

// A capital at the start of a sentence is no sign of anything.
void Spelling::FindStyle(const std::map<std::string, Uses>& uses) {
  double lower = 0;
  double upper = 0;
  double other = 0;
  for (const auto& [word, count] : uses) {
    if (!IsPlainWord(word) || (IsLower(word) && IsUpper(word))) continue;
    const bool capitalized = !IsLower(word) && HasOnlyFirstCapital(word);
    (IsLower(word)   ? lower
     : IsUpper(word) ? upper
                     : other) += static_cast<double>(count.inside + (capitalized ? 0 : count.first));
  }
  const double all = lower + upper + other;
  style_ = all == 0             ? Style::kMixed
           : lower > 0.99 * all ? Style::kLower
           : upper > 0.9 * all  ? Style::kUpper
                                : Style::kMixed;
  mostly_lower_ = lower > upper + other;
}

// `has_case` says whether the word comes from a list that is not all in capitals.
std::string Spelling::Styled(const std::string& word, bool has_case) const {
  if (!IsPlainWord(word)) return word;
  if (style_ == Style::kUpper) return UpperCase(word);
  return style_ == Style::kLower || (!has_case && mostly_lower_) ? LowerCase(word) : word;
}

std::string Spelling::Usual(const Forms& forms) const {
  std::map<std::string, int64_t> votes;
  for (const auto& [form, count] : forms) {
    const bool lowered = mostly_lower_ && IsPlainWord(form) && HasOnlyFirstCapital(form);
    votes[form] += 1000 * count.inside;
    votes[lowered ? LowerCase(form) : form] += lowered && !IsLower(form) ? count.first : 1000 * count.first;
  }
  return std::max_element(votes.rbegin(), votes.rend(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

std::string Spelling::Of(const std::string& word) const {
  const std::optional<int32_t> id = index_.Find(word);
  return id ? names_[*id] : Styled(word, !IsUpper(word));
}

}  // namespace doppio::fit
