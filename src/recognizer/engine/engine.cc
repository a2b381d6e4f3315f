#include "recognizer/engine/engine.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "decoder/graph/sources.h"
#include "feat/cmvn.h"
#include "feat/dimensions.h"
#include "feat/ivector/ivector-stream.h"
#include "lang/word-positions.h"

namespace doppio::recognizer {
namespace {

// Fills in what the phones' names tell.
ModelParts Completed(ModelParts parts) {
  parts.model.PrepareForSearch();
  const std::vector<int32_t>& phones = parts.model.transitions.topology().phones();
  if (!std::all_of(phones.begin(), phones.end(), [&](int32_t phone) { return parts.phones.symbols().contains(phone); }))
    parts.phones = {};
  if (parts.phones.symbols().empty()) return parts;
  const bool marked = lang::HasWordPositions(parts.phones);
  std::vector<char> places(phones.back() + 1);
  std::vector<int32_t> silences;
  for (const int32_t phone : phones) {
    const std::string& name = parts.phones.Symbol(phone);
    if (marked) places[phone] = lang::PositionInWord(name);
    if (silences.empty() || ToLower(marked ? lang::WithoutPosition(name) : name) == "sil") silences.push_back(phone);
  }
  if (marked && parts.phone_places.empty()) parts.phone_places = places;
  if (parts.streaming.endpoint.silence_phones.empty()) parts.streaming.endpoint.silence_phones = Join(silences, ":");
  return parts;
}

bool LooksAhead(const nnet3::Expression& expression, bool optional) {
  using Kind = nnet3::Expression::Kind;
  if (optional && expression.kind == Kind::kOffset && expression.number > 0) return true;
  optional |= expression.kind == Kind::kIfDefined || expression.kind == Kind::kFailover;
  return std::any_of(expression.args.begin(), expression.args.end(),
                     [&](const nnet3::Expression& arg) { return LooksAhead(arg, optional); });
}

// Empty if there is none.
std::string ReasonForWholeUtterances(const ModelParts& parts) {
  const std::string& cmvn = parts.settings.features.cmvn;
  if (cmvn == "utterance" || cmvn == "speaker") return "it normalizes features by " + cmvn;
  const Nnet& nnet = parts.model.nnet;
  if (nnet.FindNode("ivector") != nullptr && parts.extractor == nullptr)
    return "it takes i-vectors and has no extractor";
  for (int32_t i = 0; i < std::ssize(nnet.nodes()); ++i) {
    const nnet3::Node& node = nnet.nodes()[i];
    const InputPattern& pattern = nnet.PatternOf(i);
    if (pattern.window && pattern.window->IsWholeSequence()) return Describe(node) + " reads the whole utterance";
    if (std::any_of(node.input.begin(), node.input.end(),
                    [](const nnet3::Expression& part) { return LooksAhead(part, false); })) {
      return Describe(node) + " runs backwards in time";
    }
  }
  return "";
}

void CheckDimensions(const ModelParts& parts) {
  const feat::FeatureSettings& features = parts.settings.features;
  if (!features.options) return;
  const int32_t dim = features.options->Dim();
  const Nnet& nnet = parts.model.nnet;
  feat::CheckFeatureDim(dim, nnet.InputDim("input"), "the model takes");
  if (features.cmvn == "online") feat::CheckCmvnStats(features.global_stats, dim);
  if (parts.extractor == nullptr) return;
  feat::CheckFeatureDim(dim, parts.extractor->input_dim(), "the i-vector extractor takes");
  const nnet3::Node* node = nnet.FindNode("ivector");
  feat::CheckIvectorDim(parts.extractor->dim(), node != nullptr ? node->dim : 0);
}

}  // namespace

Engine::Engine(ModelParts parts)
    : ModelParts(Completed(std::move(parts))),
      texts(words.symbols().begin(), words.symbols().end()),
      front_end(settings.features),
      network(model.nnet, settings.inference(), model.priors),
      pauses(streaming.endpoint.silence_phones, model.transitions),
      unweighted(streaming.silence.silence_phones, model.transitions),
      needs_whole(ReasonForWholeUtterances(*this)) {
  words = wfst::SymbolTable();
  CheckDimensions(*this);
  streaming.frames_per_chunk = RoundedChunk(streaming.frames_per_chunk, settings.frame_subsampling_factor, model.nnet);
  if (!needs_whole.empty()) return;
  try {
    chunks.emplace(model.nnet, StreamingOptions{streaming.frames_per_chunk, settings.frame_subsampling_factor,
                                                streaming.extra_left_context});
  } catch (const Error& error) {
    needs_whole = error.what();
  }
}

std::shared_ptr<const decoder::SearchGraph> Engine::MakeGraph(wfst::SharedSource right) const {
  return std::make_shared<decoder::SearchGraph>(
      right ? decoder::ComposedStates(graph.left, std::move(right), graph.disambiguation)
            : decoder::StaticStates(graph.left),
      model.transitions.pdf_of_id());
}

Matrix Engine::ScoreWhole(Matrix features, feat::Ivectors ivectors, const DoubleMatrix& speaker_stats) const {
  if (extractor && ivectors.rows.empty()) {
    feat::IvectorStream stream(*extractor, {}, false);
    stream.Accept(features);
    ivectors = {Matrix(1, extractor->dim(), stream.At(features.rows() - 1))};
  }
  front_end.Normalize(speaker_stats, features);
  return network.Compute(features, ivectors);
}

const std::string& Engine::TextOf(int32_t word) const {
  const auto found =
      std::partition_point(texts.begin(), texts.end(), [&](const auto& entry) { return entry.first < word; });
  if (found == texts.end() || found->first != word)
    Fail("words.txt lacks the graph's word {}; it is truncated, or belongs to another graph", word);
  return found->second;
}

}  // namespace doppio::recognizer
