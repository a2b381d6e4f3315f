#include "lang/const-arpa.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <numeric>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"

namespace doppio::lang {
namespace {

constexpr int64_t kRecordHeader = 3;
constexpr int32_t kMostWords = 1 << 27;

int32_t BitsOfNaturalLog(float log10) { return std::bit_cast<int32_t>(static_cast<float>(log10 * std::numbers::ln10)); }

// The n-grams of an ARPA model as a tree over the ids of its words.
struct NgramTree {
  NgramTree(const NgramModel& model, const wfst::SymbolTable* words)
      : ids(model.words.NextId()), children(model.ngrams.size()) {
    for (const auto& [own_id, word] : model.words.symbols())
      ids[own_id] = (words != nullptr ? words->Find(word) : ParseNumber<int32_t>(word)).value_or(-1);
    int64_t orphans = 0;
    for (int32_t i = 0; i < model.ngrams.size(); ++i) {
      const std::span<const int32_t> ngram = model.ngrams[i];
      const int32_t word = ids[ngram.back()];
      if (word < 0 || word >= kMostWords)
        Fail("the word '{}' is not an id; replace the model's words by their ids in words.txt",
             Printable(model.words.Symbol(ngram.back())));
      const int32_t parent = ngram.size() > 1 ? model.ngrams.Find(ngram.first(ngram.size() - 1)) : 0;
      if (parent == wfst::SequenceNumbering::kAbsent) {
        ++orphans;
      } else {
        (ngram.size() > 1 ? children[parent] : unigrams).emplace_back(word, i);
      }
    }
    if (orphans > 0) Warn("Left out {} n-grams whose histories are not listed", orphans);
    std::sort(unigrams.begin(), unigrams.end());
    for (Branches& branches : children) std::sort(branches.begin(), branches.end());
  }

  using Branches = std::vector<std::pair<int32_t, int32_t>>;  // Words, and the n-grams that they make.
  std::vector<int32_t> ids;
  Branches unigrams;
  std::vector<Branches> children;
};

template <typename T>
void ReadArray(Reader& in, int64_t count, std::vector<T>& values) {
  in.CheckCount(count, sizeof(T), "entries");
  values.resize(count);
  in.ReadRaw(values.data(), values.size() * sizeof(T));
}

}  // namespace

ConstArpa::ConstArpa(const NgramModel& model, Symbols symbols, const wfst::SymbolTable* words)
    : symbols_(symbols), order_(model.order) {
  const NgramTree tree(model, words);
  if (tree.unigrams.empty()) Fail("the model has no unigrams");
  const auto add = [&](const auto& add_below, int32_t ngram) -> int64_t {
    const int64_t record = std::ssize(records_);
    const NgramTree::Branches& branches = tree.children[ngram];
    records_.insert(records_.end(),
                    {BitsOfNaturalLog(model.weights[ngram].probability),
                     BitsOfNaturalLog(model.weights[ngram].back_off), static_cast<int32_t>(branches.size())});
    records_.resize(records_.size() + 2 * branches.size());
    for (int64_t i = 0; i < std::ssize(branches); ++i) {
      const auto [word, child] = branches[i];
      int32_t link = BitsOfNaturalLog(model.weights[child].probability) & ~1;
      if (!tree.children[child].empty() || model.weights[child].back_off != 0) {
        const int64_t place = add_below(add_below, child);
        const bool near = place - record < int64_t{1} << 30;
        link = static_cast<int32_t>(near ? 2 * (place - record) + 1 : -(2 * std::ssize(far_places_) + 1));
        if (!near) far_places_.push_back(place + 1);
      }
      records_[record + kRecordHeader + 2 * i] = word;
      records_[record + kRecordHeader + 2 * i + 1] = link;
    }
    return record;
  };
  unigrams_.resize(tree.unigrams.back().first + 1);
  for (const auto& [word, ngram] : tree.unigrams) unigrams_[word] = 1 + add(add, ngram);
  for (const int32_t word : {symbols.begin, symbols.end}) {
    if (UnigramOf(word) == kNoRecord) Fail("the model has no unigram {}, which is to begin or end a sentence", word);
  }
}

// Places come from the file, so each is checked when it is used.
int32_t ConstArpa::At(int64_t place) const {
  if (place < 0 || place >= std::ssize(records_)) Fail("the language model for rescoring is damaged");
  return records_[place];
}

int64_t ConstArpa::UnigramOf(int32_t word) const {
  return word >= 0 && word < std::ssize(unigrams_) ? unigrams_[word] - 1 : kNoRecord;
}

std::optional<int32_t> ConstArpa::LinkOf(int64_t record, int32_t word) const {
  for (int64_t low = 0, high = At(record + 2); low < high;) {
    const int64_t middle = (low + high) / 2;
    const int64_t pair = record + kRecordHeader + 2 * middle;
    if (At(pair) == word) return At(pair + 1);
    if (At(pair) < word) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return std::nullopt;
}

int64_t ConstArpa::Follow(int64_t record, int32_t link) const {
  if (link % 2 == 0) return kNoRecord;
  if (link > 0) return record + link / 2;
  const auto entry = static_cast<size_t>(-(link / 2));
  if (entry >= far_places_.size()) Fail("the language model for rescoring is damaged");
  return far_places_[entry] - 1;
}

int64_t ConstArpa::RecordOf(std::span<const int32_t> ngram) const {
  int64_t record = UnigramOf(ngram[0]);
  for (size_t i = 1; i < ngram.size() && record != kNoRecord; ++i)
    record = Follow(record, LinkOf(record, ngram[i]).value_or(0));
  return record;
}

float ConstArpa::LogProbability(std::span<const int32_t> history, int32_t word) const {
  float back_off = 0;
  for (; !history.empty(); history = history.subspan(1)) {
    const int64_t record = RecordOf(history);
    if (record == kNoRecord) continue;
    if (const std::optional<int32_t> link = LinkOf(record, word))
      return back_off + std::bit_cast<float>(*link % 2 == 0 ? *link : At(Follow(record, *link)));
    back_off += std::bit_cast<float>(At(record + 1));
  }
  return UnigramOf(word) != kNoRecord ? back_off + std::bit_cast<float>(At(UnigramOf(word))) : -kInfiniteCost;
}

float ConstArpa::Advance(History& history, int32_t word) const {
  const float cost = -LogProbability(history, UnigramOf(word) != kNoRecord ? word : symbols_.unknown);
  if (!(cost > -kInfiniteCost)) Fail("the language model for rescoring is damaged");
  history.push_back(word);
  // Words that can matter no more are dropped, so that histories meet. As in Kaldi, an unknown word leaves none.
  while (!history.empty() && (std::ssize(history) >= order_ || RecordOf(history) == kNoRecord))
    history.erase(history.begin());
  return cost;
}

NgramModel ConstArpa::ToNgrams(const wfst::SymbolTable& words) const {
  NgramModel model{order_};
  std::vector<int32_t> ids(unigrams_.size(), -1);
  std::vector<int64_t> records;  // Of each n-gram.
  std::vector<int32_t> ngram;
  const auto add = [&](int32_t word, int64_t record, int32_t link) {
    if (word < 0 || word >= std::ssize(ids) || ids[word] < 0) return;
    const auto log10 = [](int32_t bits) { return std::bit_cast<float>(bits) / std::numbers::ln10_v<float>; };
    ngram.push_back(ids[word]);
    model.Add(ngram, record == kNoRecord ? NgramModel::Weights{log10(link)}
                                         : NgramModel::Weights{log10(At(record)), log10(At(record + 1))});
    ngram.pop_back();
    records.push_back(record);
  };
  for (int32_t word = 0; word < std::ssize(unigrams_); ++word) {
    const bool is_mark = word == symbols_.begin || word == symbols_.end;
    if (UnigramOf(word) == kNoRecord || !(is_mark || words.symbols().contains(word))) continue;
    ids[word] = model.words.Add(!is_mark ? words.Symbol(word) : word == symbols_.begin ? "<s>" : "</s>");
    add(word, UnigramOf(word), 0);
  }
  for (int32_t i = 0; i < model.ngrams.size() && std::ssize(model.ngrams[i]) < order_; ++i) {
    const int64_t record = records[i];
    ngram.assign(model.ngrams[i].begin(), model.ngrams[i].end());
    for (int64_t k = 0; record != kNoRecord && k < At(record + 2); ++k) {
      const int64_t pair = record + kRecordHeader + 2 * k;
      add(At(pair), Follow(record, At(pair + 1)), At(pair + 1));
    }
  }
  return model;
}

void Read(Reader& in, ConstArpa& model) {
  in.Expect("<ConstArpaLm>");
  if (!in.binary()) Fail("a G.carpa has only a binary form");
  in.Expect("<LmInfo>");
  model.symbols_ = {in.ReadInt(), in.ReadInt(), in.ReadInt()};
  model.order_ = in.ReadInt();
  in.Expect("</LmInfo>");
  in.Expect("<LmStates>");
  if (in.bytes().Get() != sizeof(int64_t)) Fail("the size of the model is damaged");
  int64_t count = 0;
  in.ReadRaw(&count, sizeof count);
  ReadArray(in, count, model.records_);
  in.Expect("</LmStates>");
  in.Expect("<LmUnigram>");
  ReadArray(in, in.ReadInt(), model.unigrams_);
  in.Expect("</LmUnigram>");
  in.Expect("<LmOverflow>");
  ReadArray(in, in.ReadInt(), model.far_places_);
  in.Expect("</LmOverflow>");
  in.Expect("</ConstArpaLm>");
  for (const std::vector<int64_t>* places : {&model.unigrams_, &model.far_places_}) {
    if (std::any_of(places->begin(), places->end(), [&](int64_t place) { return place < 0 || place > count; }))
      Fail("the model is damaged: a record is out of place");
  }
}

void Write(Writer& out, const ConstArpa& model) {
  const auto write_table = [&](std::string_view name, const std::vector<int64_t>& places) {
    WriteField(out, fmt::format("<{}>", name), static_cast<int32_t>(places.size()));
    out.WriteRaw(places.data(), places.size() * sizeof(int64_t));
    out.WriteToken(fmt::format("</{}>", name));
  };
  out.WriteToken("<ConstArpaLm>");
  out.WriteToken("<LmInfo>");
  for (const int32_t value : {model.symbols_.begin, model.symbols_.end, model.symbols_.unknown, model.order_})
    out.WriteInt(value);
  out.WriteToken("</LmInfo>");
  out.WriteToken("<LmStates>");
  const int64_t count = std::ssize(model.records_);
  out.WriteRaw(std::string(1, sizeof count));
  out.WriteRaw(&count, sizeof count);
  out.WriteRaw(model.records_.data(), model.records_.size() * sizeof(int32_t));
  out.WriteToken("</LmStates>");
  write_table("LmUnigram", model.unigrams_);
  write_table("LmOverflow", model.far_places_);
  out.WriteToken("</ConstArpaLm>");
}

}  // namespace doppio::lang
