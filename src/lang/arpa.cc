#include "lang/arpa.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "io/file.h"
#include "io/gzip.h"

namespace doppio::lang {
namespace {

// By the first line. IRSTLM's own formats have the layout of ARPA, but their numbers mean something else.
void RefuseLookalike(std::string_view line) {
  if (line.starts_with("iARPA") || line.starts_with("qARPA") || line.starts_with("blmt") || line.starts_with("Qblmt")) {
    Fail("this is one of IRSTLM's own formats, not ARPA; 'compile-lm --text=yes' converts it");
  }
  if (line.starts_with("mmap lm ")) Fail("this is KenLM's binary format; give the ARPA file that it was built from");
  if (line.starts_with("SRILM_BINARY")) Fail("this is SRILM's binary format; 'ngram -write-lm' converts it to ARPA");
}

class ArpaParser {
 public:
  void Take(std::string_view line) {
    if (part_ == Part::kNothing || part_ == Part::kPreamble) {
      if (part_ == Part::kNothing) RefuseLookalike(line);
      part_ = line == "\\data\\" ? Part::kBody : Part::kPreamble;
    } else if (part_ == Part::kEnded) {
      if (line == "\\data\\") Fail("a second language model begins here; a file can hold only one");
    } else if (line == "\\end\\") {
      part_ = Part::kEnded;
    } else if (line.starts_with('\\')) {
      BeginSection(line);
    } else if (found_.empty()) {
      TakeCount(line);
    } else {
      TakeNgram(line);
    }
  }

  NgramModel Finish(const std::string& name) {
    if (part_ == Part::kNothing) Fail("{}: the language model is empty", name);
    if (part_ == Part::kPreamble) Fail("{}: this is not an ARPA language model: it has no line \\data\\", name);
    if (part_ != Part::kEnded) Fail("{}: the language model is truncated: it has no line \\end\\", name);
    if (model_.ngrams.size() == 0) Fail("{}: the language model is empty", name);
    found_.resize(announced_.size());
    for (size_t i = 0; i < found_.size(); ++i) {
      if (found_[i] == announced_[i]) continue;
      Warn("{}: the header announces {} {}-grams, but there are {}", name, announced_[i], i + 1, found_[i]);
    }
    const auto above_one = [](NgramModel::Weights weights) { return weights.probability > 1e-3F; };
    if (const auto count = std::count_if(model_.weights.begin(), model_.weights.end(), above_one); count > 0) {
      if (2 * count > std::ssize(model_.weights))
        Fail("{}: most n-grams have a probability above 1; the numbers must be logarithms", name);
      Warn("{}: {} n-grams have a probability above 1; the numbers must be logarithms", name, count);
    }
    model_.order = static_cast<int32_t>(announced_.size());
    return std::move(model_);
  }

 private:
  enum class Part { kNothing, kPreamble, kBody, kEnded };

  void TakeCount(std::string_view line) {
    std::string joined;
    for (const std::string_view field : SplitWords(line)) joined += field;
    const std::string start = fmt::format("ngram{}=", announced_.size() + 1);
    const auto count = joined.starts_with(start) ? ParseNumber<int64_t>(joined.substr(start.size())) : std::nullopt;
    if (!count) Fail("expected 'ngram {}=<count>', found '{}'", announced_.size() + 1, Printable(line));
    announced_.push_back(*count);
  }

  void BeginSection(std::string_view line) {
    const std::string expected =
        found_.size() < announced_.size() ? fmt::format("\\{}-grams:", found_.size() + 1) : "\\end\\";
    if (line != expected) Fail("expected '{}', found '{}'", expected, Printable(line));
    found_.push_back(0);
  }

  static float ParseLogarithm(std::string_view field) {
    constexpr double kLargest = 1000;  // Back-off weights may be positive. This keeps their sums finite.
    const auto value = ParseNumber<double>(field);
    if (!value || !(*value <= kLargest)) Fail("expected the logarithm of a probability, found '{}'", Printable(field));
    return static_cast<float>(*value);
  }

  void TakeNgram(std::string_view line) {
    const size_t n = found_.size();
    auto fields = SplitWords(line);
    if (const auto parted = SplitAtAnySpace(line);
        parted.size() == n + 1 || (parted.size() == n + 2 && ParseNumber<double>(parted.back())))
      fields = parted;  // If not, a toolkit has taken two words with a no-break space for one.
    if (fields.size() != n + 1 && fields.size() != n + 2) {
      Fail("expected a probability, {} word(s) and perhaps a back-off weight, found '{}'", n, Printable(line));
    }
    ngram_.clear();
    for (size_t i = 1; i <= n; ++i) ngram_.push_back(model_.words.Add(fields[i]));
    model_.Add(ngram_, {ParseLogarithm(fields[0]), fields.size() == n + 2 ? ParseLogarithm(fields.back()) : 0});
    ++found_.back();
  }

  Part part_ = Part::kNothing;
  std::vector<int64_t> announced_;
  std::vector<int64_t> found_;  // One count for each section begun.
  std::vector<int32_t> ngram_;
  NgramModel model_;
};

}  // namespace

void NgramModel::Add(std::span<const int32_t> ngram, Weights value) {
  if (ngrams.Add(ngram) < std::ssize(weights)) Fail("the n-gram '{}' is listed twice", Printable(words.Spell(ngram)));
  weights.push_back(value);
}

NgramModel Renamed(const NgramModel& model, FunctionRef<std::string(const std::string&)> rename) {
  constexpr int32_t kDropped = -1;
  NgramModel result{model.order};
  std::vector<int32_t> new_ids(model.words.NextId());
  for (const auto& [id, word] : model.words.symbols()) {
    const std::string name = rename(word);
    new_ids[id] = name.empty() ? kDropped : result.words.Add(name);
  }
  std::vector<int32_t> ngram;
  for (int32_t i = 0; i < model.ngrams.size(); ++i) {
    ngram.clear();
    for (const int32_t id : model.ngrams[i]) ngram.push_back(new_ids[id]);
    if (std::find(ngram.begin(), ngram.end(), kDropped) != ngram.end()) continue;
    const int32_t place = result.ngrams.Add(ngram);
    if (place == std::ssize(result.weights)) result.weights.push_back(model.weights[i]);
    if (model.weights[i].probability > result.weights[place].probability) result.weights[place] = model.weights[i];
  }
  return result;
}

NgramModel ReadArpa(const std::string& rxfilename, bool exact) {
  ArpaParser parser;
  ForEachLine(io::OpenPlainOrGzipped(rxfilename), [&](std::string_view line) { parser.Take(line); });
  NgramModel model = parser.Finish(rxfilename);
  const auto normal = [](const std::string& word) { return std::string(Trim(NormalForm(word))); };
  const auto& words = model.words.symbols();
  if (exact ||
      std::all_of(words.begin(), words.end(), [&](const auto& each) { return normal(each.second) == each.second; }))
    return model;
  return Renamed(model, normal);
}

void WriteArpa(ByteSink& sink, const NgramModel& model) {
  std::vector<int32_t> counts(model.order);
  for (int32_t i = 0; i < model.ngrams.size(); ++i) ++counts[model.ngrams[i].size() - 1];
  sink.Write("\\data\\\n");
  for (int32_t n = 1; n <= model.order; ++n) sink.Write(fmt::format("ngram {}={}\n", n, counts[n - 1]));
  int32_t i = 0;
  for (int32_t n = 1; n <= model.order; ++n) {
    sink.Write(fmt::format("\n\\{}-grams:\n", n));
    for (const int32_t end = i + counts[n - 1]; i < end; ++i) {
      const auto [probability, back_off] = model.weights[i];
      sink.Write(fmt::format("{:.7g}\t{}", probability, model.words.Spell(model.ngrams[i])));
      sink.Write(back_off != 0 ? fmt::format("\t{:.7g}\n", back_off) : "\n");
    }
  }
  sink.Write("\n\\end\\\n");
}

}  // namespace doppio::lang
