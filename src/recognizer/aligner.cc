#include "recognizer/aligner.h"

#include <algorithm>

#include "base/log.h"
#include "base/text.h"
#include "base/unicode.h"
#include "hmm/alignment.h"
#include "lang/word-positions.h"
#include "lang/written-text.h"
#include "recognizer/engine/session.h"

namespace doppio::recognizer {
namespace {

constexpr float kSkipCost = 12;    // Of a word that is not spoken.
constexpr float kFillerCost = 12;  // Of speech that is not in the transcript.

void Search(Session& session, const data::Utterance& utterance, const Engine& engine, data::UtteranceReader& reader,
            const Aligner::Input& input, Alignment& result) {
  Session* const only = &session;
  if (data::UsesAudio(utterance, engine.front_end)) {
    data::UtteranceAudio audio(utterance, reader, input.raw);
    for (audio::Wave block = audio.NextMixed(); block.length() > 0 && !session.done(); block = audio.NextMixed()) {
      session.Accept(block.samples.values(), block.sample_rate);
      Session::Advance({&only, 1});
      if (input.between_blocks) input.between_blocks();
    }
    result.seconds = audio.seconds();
    result.band = audio.band();
  } else {
    session.AcceptFeatures(data::UtteranceReader::ReadStored(utterance));
    result.seconds = engine.front_end.SecondsOf(session.place().frames);
  }
  session.End();
  Session::Advance({&only, 1});
  session.TakeSentences();
}

std::vector<Word> PhonesOf(const Engine& engine, std::span<const int32_t> alignment, Place place) {
  std::vector<Word> phones;
  const bool marked = lang::HasWordPositions(engine.phones);
  int32_t now = 0;
  for (const auto [phone, frames] : hmm::SplitIntoPhones(alignment, engine.model.transitions)) {
    std::string name = engine.phones.symbols().empty() ? std::to_string(phone) : engine.phones.Symbol(phone);
    if (marked) name.resize(lang::WithoutPosition(name).size());
    phones.push_back({name, place.Seconds(engine, now), place.Seconds(engine, now + frames)});
    now += frames;
  }
  return phones;
}

// The words without times share what lies between their neighbours, but take no more than a second each.
void SpreadMissing(std::vector<Word>& words, const std::vector<bool>& timed, double seconds) {
  for (size_t first = 0, last = 0; first < words.size(); first = last + 1) {
    for (last = first; last < words.size() && !timed[last];) ++last;
    if (last == first) continue;
    const double from = first > 0 ? words[first - 1].end : 0;
    const double to = last < words.size() ? words[last].begin : seconds;
    const double each = std::min((to - from) / static_cast<double>(last - first), 1.0);
    for (size_t i = first; i < last; ++i) {
      words[i].begin = from + each * static_cast<double>(i - first);
      words[i].end = from + each * static_cast<double>(i + 1 - first);
    }
  }
}

}  // namespace

// State i comes before word i. The output label of word i is i + 1, and that of a filler is one more than the last.
Fst Aligner::GraphOf(const std::vector<Word>& words, std::vector<std::string>& unknown) const {
  const std::optional<int32_t> filler = vocabulary_.Unknown();
  const auto count = static_cast<int32_t>(words.size());
  Fst graph{0, std::vector<Fst::State>(count + 1)};
  graph.states[count].final = 0;
  for (int32_t i = 0; i <= count; ++i) {
    if (filler) graph.AddArc(i, {vocabulary_.LabelOf(*filler), count + 1, kFillerCost, i});
    if (i == count) break;
    std::optional<int32_t> id = vocabulary_.Find(words[i].text);
    if (!id) unknown.push_back(words[i].text);
    if (!id) id = filler;
    if (id) graph.AddArc(i, {vocabulary_.LabelOf(*id), i + 1, 0, i + 1});
    graph.AddArc(i, {kEpsilon, kEpsilon, id ? kSkipCost : 0, i + 1});
  }
  return graph;
}

Alignment Aligner::Align(const data::Utterance& utterance, const std::vector<std::string>& transcript, Input input,
                         data::UtteranceReader& reader) const {
  const Engine& engine = model_.engine();
  const ContextScope scope(engine.context);
  Alignment result;
  for (size_t i = 0; i < transcript.size(); ++i) {
    std::string piece = transcript[i];
    for (size_t count = 2;
         count <= 4 && i + count <= transcript.size() && piece.starts_with('[') && piece.find(']') == std::string::npos;
         ++count) {
      if (transcript[i + count - 1].find(']') == std::string::npos) continue;  // A tag of several words is one.
      piece = Join(std::span(transcript).subspan(i, count), "_");
      i += count - 1;
    }
    const std::vector<lang::WrittenWord> words = lang::FindWords({&piece, 1}, vocabulary_.index());
    for (const lang::WrittenWord& word : words)
      result.words.push_back({.text = words.size() == 1 ? piece : word.text, .confidence = 0});
  }
  if (result.words.empty()) Fail("its transcript has no words");
  std::vector<std::string> unknown;
  const auto graph = engine.MakeGraph(wfst::SourceOf(GraphOf(result.words, unknown)));
  if (unknown.size() == result.words.size()) Fail("the model knows no word of its transcript");
  Session session(engine, *graph,
                  {.ivectors = std::move(input.ivectors),
                   .speaker_stats = std::move(input.speaker_stats),
                   .one_search = SearchOptions{.beam = beam_, .lattice_beam = 0, .max_active = 4000}});
  Search(session, utterance, engine, reader, input, result);

  const decoder::WordPath path = BestPathOf(session.search(), session.search().ReachedFinalState());
  const std::vector<decoder::FrameSpan> spans = SpansOf(engine, path);
  std::vector<bool> timed(result.words.size());
  for (size_t i = 0; i < spans.size(); ++i) {
    if (path.words[i] > std::ssize(result.words) || spans[i].begin == spans[i].end) continue;
    Word& word = result.words[path.words[i] - 1];
    word = {word.text, session.place().Seconds(engine, spans[i].begin), session.place().Seconds(engine, spans[i].end),
            vocabulary_.Find(word.text) ? 1.0F : 0.0F};
    timed[path.words[i] - 1] = true;
  }
  const size_t known = result.words.size() - unknown.size();
  const size_t heard =
      std::count_if(result.words.begin(), result.words.end(), [](const Word& word) { return word.confidence > 0; });
  if (2 * heard <= known)
    Fail("only {} of the {} words of its transcript were heard; it may belong to other audio, or need a wider `beam`",
         heard, result.words.size());
  if (!unknown.empty())
    Warn("'{}': the model lacks {} words, whose times are rough: {}", utterance.id, unknown.size(),
         Printable(Join(unknown, " "), 200));
  if (heard < known)
    Warn("'{}': {} words of the transcript were not heard, and lie between their neighbours", utterance.id,
         known - heard);
  SpreadMissing(result.words, timed, result.seconds);
  result.phones = PhonesOf(engine, path.alignment, session.place());
  return result;
}

}  // namespace doppio::recognizer
