#include "lang/graph/grammar.h"

#include <numbers>

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "wfst/structure.h"

namespace doppio::lang {
namespace {

float Cost(float log10_probability) { return 0.0F - log10_probability * std::numbers::ln10_v<float>; }

class GrammarBuilder {
 public:
  GrammarBuilder(const NgramModel& model, const wfst::SymbolTable& words, const GrammarOptions& options)
      : model_(model),
        options_(options),
        begin_(model.words.Find(options.begin_symbol).value_or(kMissing)),
        end_(model.words.Find(options.end_symbol).value_or(kMissing)),
        label_(model.words.NextId(), kMissing),
        kept_(model.ngrams.size()),
        state_(model.ngrams.size(), kNoState) {
    for (const auto& [id, word] : words.symbols()) {
      if (const std::optional<int32_t> own = model.words.Find(NormalForm(word))) label_[*own] = id;
    }
    for (const auto& [id, word] : model.words.symbols()) label_[id] = words.Find(word).value_or(label_[id]);
    if (model.ngrams.Find({&begin_, 1}) == wfst::SequenceNumbering::kAbsent) {
      Fail("the language model has no unigram '{}' to begin a sentence", options.begin_symbol);
    }
    if (end_ == kMissing) Fail("the language model has no '{}' to end a sentence", options.end_symbol);
    if (options.back_off_symbol.empty()) {
      if (label_[begin_] == kMissing || label_[end_] == kMissing) {
        Fail("the symbol table lacks '{}' or '{}'", options.begin_symbol, options.end_symbol);
      }
      return;
    }
    back_off_label_ = words.Find(options.back_off_symbol).value_or(kMissing);
    if (back_off_label_ == kMissing) Fail("the symbol table lacks '{}', for back-off arcs", options.back_off_symbol);
    label_[begin_] = label_[end_] = kEpsilon;
  }

  Fst Run() {
    fst_.AddState();
    ChooseNgrams();
    const int32_t first = StateFor(model_.ngrams.Find({&begin_, 1}));
    fst_.start = first;
    if (back_off_label_ == kEpsilon) {
      fst_.start = fst_.AddState();
      fst_.AddArc(fst_.start, {label_[begin_], label_[begin_], 0, first});
      last_ = fst_.AddState();
      fst_.states[last_].final = 0;
    }
    for (int32_t i = 0; i < model_.ngrams.size(); ++i) {
      if (kept_[i]) AddNgram(i);
    }
    wfst::Connect(fst_);
    if (fst_.empty()) Fail("the language model allows no sentence");
    return std::move(fst_);
  }

 private:
  static constexpr int32_t kMissing = -1;
  static constexpr int32_t kEmptyHistory = 0;

  int32_t HistoryOf(std::span<const int32_t> ngram) const { return model_.ngrams.Find(ngram.first(ngram.size() - 1)); }

  int32_t StateFor(int32_t history) {
    if (state_[history] == kNoState) state_[history] = model_.order == 1 ? kEmptyHistory : fst_.AddState();
    return state_[history];
  }

  // Why an n-gram cannot be used, or "".
  std::string Objection(std::span<const int32_t> ngram) const {
    for (size_t k = 0; k < ngram.size(); ++k) {
      const int32_t word = ngram[k];
      if (label_[word] == kMissing) return "'" + Printable(model_.words.Symbol(word)) + "' is not in the symbol table";
      if (word == begin_ || word == end_) {
        if (k != (word == begin_ ? 0 : ngram.size() - 1)) return "it runs across the end of a sentence";
      } else if (label_[word] == kEpsilon || label_[word] == back_off_label_) {
        Fail("the language model has the word '{}', but its id {} is reserved for {}",
             Printable(model_.words.Symbol(word)), label_[word], label_[word] == kEpsilon ? "<eps>" : "back-off arcs");
      }
    }
    if (ngram.size() == 1) return "";
    const int32_t history = HistoryOf(ngram);
    return history != wfst::SequenceNumbering::kAbsent && kept_[history] ? "" : "its history is not listed";
  }

  void ChooseNgrams() {
    int64_t dropped = 0;
    int64_t words = 0;
    for (int32_t i = 0; i < model_.ngrams.size(); ++i) {
      const auto ngram = model_.ngrams[i];
      const std::string objection = Objection(ngram);
      kept_[i] = objection.empty();
      if (kept_[i] && ngram.size() > 1) StateFor(HistoryOf(ngram));
      if (kept_[i] && ngram.back() != begin_ && ngram.back() != end_) ++words;
      if (!kept_[i] && (dropped++ < options_.max_warnings || options_.max_warnings < 0)) {
        Warn("Dropping the n-gram '{}': {}", Printable(model_.words.Spell(ngram)), objection);
      }
    }
    if (dropped > 0 && words == 0) Fail("no word of the language model is in the symbol table; is the case the same?");
    if (dropped > 0) Warn("Dropped {} of {} n-grams", dropped, model_.ngrams.size());
  }

  // Leads the arc to the state of the longest end of the history that has one, paying for each step back.
  void AddArcTo(int32_t from, Arc arc, std::span<const int32_t> history) {
    arc.next = kEmptyHistory;
    for (; !history.empty(); history = history.subspan(1)) {
      const int32_t i =
          std::ssize(history) < model_.order ? model_.ngrams.Find(history) : wfst::SequenceNumbering::kAbsent;
      if (i == wfst::SequenceNumbering::kAbsent) continue;
      if (state_[i] != kNoState) {
        arc.next = state_[i];
        break;
      }
      arc.weight += Cost(model_.weights[i].back_off);
    }
    if (arc.weight != kInfiniteCost) fst_.AddArc(from, arc);
  }

  void AddNgram(int32_t i) {
    const auto ngram = model_.ngrams[i];
    if (state_[i] > kEmptyHistory) {
      AddArcTo(state_[i], {back_off_label_, kEpsilon, Cost(model_.weights[i].back_off)}, ngram.subspan(1));
    }
    if (ngram.back() == begin_) return;
    const int32_t from = ngram.size() == 1 ? kEmptyHistory : state_[HistoryOf(ngram)];
    const Arc arc{label_[ngram.back()], label_[ngram.back()], Cost(model_.weights[i].probability), last_};
    if (ngram.back() != end_) {
      AddArcTo(from, arc, ngram);
    } else if (last_ != kNoState) {
      fst_.AddArc(from, arc);
    } else {
      fst_.states[from].final = arc.weight;
    }
  }

  const NgramModel& model_;
  const GrammarOptions& options_;
  int32_t begin_;  // In the model's numbering.
  int32_t end_;
  std::vector<int32_t> label_;  // For each of the model's words.
  int32_t back_off_label_ = kEpsilon;
  std::vector<bool> kept_;      // For each n-gram.
  std::vector<int32_t> state_;  // For each n-gram that is a history.
  int32_t last_ = kNoState;     // The state after the end symbol, where that is a label.
  Fst fst_;
};

}  // namespace

wfst::SymbolTable NumberWords(const NgramModel& model, const GrammarOptions& options) {
  wfst::SymbolTable words;
  words.Add("<eps>");
  if (!options.back_off_symbol.empty()) words.Add(options.back_off_symbol);
  words.Add(options.begin_symbol);
  words.Add(options.end_symbol);
  for (const auto& [id, word] : model.words.symbols()) words.Add(word);
  return words;
}

Fst MakeGrammar(const NgramModel& model, const wfst::SymbolTable& words, const GrammarOptions& options) {
  return GrammarBuilder(model, words, options).Run();
}

}  // namespace doppio::lang
