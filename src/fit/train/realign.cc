#include "fit/train/realign.h"

#include <algorithm>

#include "base/error.h"
#include "base/threads.h"
#include "cluster/messages.h"
#include "decoder/align.h"
#include "hmm/alignment.h"
#include "hmm/cluster-tree.h"
#include "lang/word-positions.h"
#include "nnet3/component/affine.h"
#include "nnet3/component/registry.h"
#include "nnet3/model/operations.h"

namespace doppio::fit {
namespace {

// The affine node that an output reads, perhaps through a log-softmax.
struct OutputLayer {
  const nnet3::Node* affine = nullptr;
  const nnet3::Node* log_softmax = nullptr;
};

std::vector<OutputLayer> OutputLayersOf(const Nnet& nnet) {
  const auto source = [&](const nnet3::Node& node, std::string_view type) -> const nnet3::Node* {
    if (node.input.size() != 1 || node.input[0].kind != nnet3::Expression::Kind::kName) return nullptr;
    const nnet3::Node* found = nnet.FindNode(node.input[0].name);
    return found->kind == nnet3::Node::Kind::kComponent && nnet.component(found->component).Type() == type ? found
                                                                                                           : nullptr;
  };
  std::vector<OutputLayer> layers;
  for (const char* name : {"output", "output-xent"}) {
    const nnet3::Node* output = nnet.FindNode(name);
    if (output == nullptr) continue;
    OutputLayer layer{.log_softmax = source(*output, "LogSoftmaxComponent")};
    layer.affine = source(layer.log_softmax != nullptr ? *layer.log_softmax : *output,
                          nnet3::NaturalGradientAffineComponent::kType);
    if (layer.affine == nullptr)
      Fail(ErrorKind::kBadSetting, "`realign_at` needs '{}' to be a plain output-layer, without a delay", name);
    layers.push_back(layer);
  }
  return layers;
}

// Its output is the scores, and then what the output layer reads.
Nnet WithHiddenLayer(const Nnet& nnet) {
  const nnet3::Descriptor hidden = OutputLayersOf(nnet)[0].affine->input;
  const int32_t output = nnet.NodeIndex("output", nnet3::Node::Kind::kOutput);
  Nnet result = nnet;
  result.Edit([&](std::vector<nnet3::Node>& nodes, std::vector<NamedComponent>&) {
    nodes[output].input.insert(nodes[output].input.end(), hidden.begin(), hidden.end());
  });
  PrepareForTest(result);
  return result;
}

struct Aligned {
  Matrix output;
  std::vector<int32_t> alignment;  // Empty if it failed.
};

Aligned AlignItem(const RealignJob& job, const Targets& old, const Item& item, const nnet3::Inference& inference,
                  data::UtteranceReader& reader) {
  const ExampleMaker& maker = job.maker;
  const auto input = maker.augmenter.Apply(item, maker.planner.Draw(item, EpochPlanner::kNoEpoch), reader);
  if (!input) return {};
  Aligned aligned{inference.Compute(input->features, input->IvectorsOf(item, maker.ivectors))};
  Matrix scores(aligned.output.rows(), old.tree.NumPdfs());
  for (int32_t t = 0; t < scores.rows(); ++t)
    std::copy_n(aligned.output.Row(t).begin(), scores.cols(), scores.Row(t).begin());
  decoder::AlignResult result = decoder::Align(maker.supervisor.TrainingGraph(item.words), scores, old.transitions,
                                               {.beam = 30, .retry_beam = 200});
  if (result.path) aligned.alignment = std::move(result.path->alignment);
  return aligned;
}

struct Statistics {
  std::map<hmm::BiphoneState, hmm::FrameStats> frames;
  std::map<hmm::BiphoneState, std::map<int32_t, double>> old_pdfs;  // With their counts.

  // Returns the phones.
  std::vector<int32_t> Add(const Aligned& aligned, const hmm::TransitionModel& model) {
    std::vector<int32_t> phones;
    int32_t t = 0;
    for (const hmm::PhoneSegment& segment : hmm::SplitIntoPhones(aligned.alignment, model)) {
      for (const int32_t end = t + segment.frames; t < end; ++t) {
        const int32_t id = aligned.alignment[t];
        const hmm::HmmState& hmm_state = model.topology().HmmOf(segment.phone)[model.State(id).hmm_state];
        const hmm::BiphoneState state{phones.empty() ? 0 : phones.back(), segment.phone,
                                      model.IsSelfLoop(id) ? hmm_state.self_loop_class : hmm_state.forward_class};
        frames[state].AddFrame(aligned.output.Row(t).subspan(model.NumPdfs()));
        ++old_pdfs[state][model.Pdf(id)];
      }
      phones.push_back(segment.phone);
    }
    return phones;
  }

  Statistics OverAllRanks() const {
    const auto write = [&](Writer& out) {
      for (const auto& [state, stats] : frames) {
        out.WriteIntList(std::array{state.left, state.phone, state.pdf_class});
        Write(out, stats.count);
        Write(out, stats.sums);
        DoubleVector pdfs_and_counts;
        for (const auto& [pdf, count] : old_pdfs.at(state))
          pdfs_and_counts.insert(pdfs_and_counts.end(), {1.0 * pdf, count});
        Write(out, pdfs_and_counts);
      }
      out.WriteIntList({});
    };
    Statistics total;
    cluster::ExchangeParts(write, [&](int32_t, Reader& in) {
      for (std::vector<int32_t> key = in.ReadIntList(); !key.empty(); key = in.ReadIntList()) {
        const hmm::BiphoneState state{key[0], key[1], key[2]};
        total.frames[state].Add({in.ReadDouble(), ReadValue<DoubleVector>(in)});
        const auto pairs = ReadValue<DoubleVector>(in);
        for (size_t i = 0; i < pairs.size(); i += 2)
          total.old_pdfs[state][static_cast<int32_t>(pairs[i])] += pairs[i + 1];
      }
    });
    return total;
  }
};

struct AlignedCorpus {
  Statistics statistics;
  int64_t failures = 0;
};

// The ranks share out each group of utterances. All of them add the phones of all to `phone_lm`, in the corpus's order.
AlignedCorpus AlignCorpus(const RealignJob& job, const Targets& old, const Nnet& nnet, PhoneLmBuilder& phone_lm) {
  const Nnet aligner = WithHiddenLayer(nnet);
  nnet3::InferenceOptions options = job.settings.inference();
  options.acoustic_scale = 1;
  const nnet3::Inference inference(aligner, options);
  const Pool<data::UtteranceReader> readers;

  const std::vector<Item>& items = job.corpus.train;
  Statistics statistics;
  int64_t failures = 0;
  const auto group = 32 * static_cast<size_t>(cluster::CurrentRanks().SumOnHost(NumThreads()));
  for (size_t first = 0; first < items.size(); first += group) {
    job.console.ShowProgress(
        {Stage::kAligning, static_cast<double>(first) / static_cast<double>(items.size()), "aligning"});
    const auto count = static_cast<int32_t>(std::min(group, items.size() - first));
    const Shard shard = train::ShardOfThisRank(count);
    std::vector<Aligned> results(shard.idle ? 0 : shard.count);
    nnet3::ForEachUtterance(std::ssize(results), [&](int64_t i) {
      const Item& item = items[first + shard.first + i];
      results[i] = WithContext("utterance", item.source.id,
                               [&] { return AlignItem(job, old, item, inference, *readers.Take()); });
    });
    const auto write_phones = [&](Writer& out) {
      out.WriteInt(static_cast<int32_t>(results.size()));
      for (const Aligned& aligned : results) out.WriteIntList(statistics.Add(aligned, old.transitions));
    };
    size_t next = first;
    cluster::ExchangeParts(write_phones, [&](int32_t, Reader& in) {
      for (int32_t left = in.ReadInt(); left > 0; --left) {
        std::vector<int32_t> phones = in.ReadIntList();
        failures += phones.empty() ? 1 : 0;
        phone_lm.Add(items[next++], std::move(phones));
      }
    });
  }
  return {statistics.OverAllRanks(), failures};
}

hmm::PhoneSets PositionQuestions(const lang::Lang& lang) {
  hmm::PhoneSets questions;
  for (const std::string_view positions : {"B", "I", "E", "S", "BS", "ES"}) {
    std::vector<int32_t>& phones = questions.emplace_back();
    for (const int32_t phone : lang.topology.phones()) {
      const char position = lang::PositionInWord(lang.phones.Symbol(phone));
      if (position != 0 && positions.find(position) != std::string_view::npos) phones.push_back(phone);
    }
  }
  return questions;
}

// For each new pdf, the old ones that it comes from, with their weights.
using Ancestors = std::vector<std::map<int32_t, double>>;

Ancestors AncestorsOf(const hmm::Tree& tree, const Targets& old, const Statistics& statistics) {
  Ancestors ancestors(tree.NumPdfs());
  for (const auto& [state, counts] : statistics.old_pdfs) {
    const int32_t pdf = tree.Pdf(std::array{state.left, state.phone}, state.pdf_class).value();
    for (const auto& [old_pdf, count] : counts) ancestors[pdf][old_pdf] += count;
  }
  for (const hmm::TransitionState& state : old.transitions.states()) {  // For the phones that no frame had.
    const hmm::HmmState& hmm_state = old.transitions.topology().HmmOf(state.phone)[state.hmm_state];
    for (const auto& [pdf_class, old_pdf] : {std::pair{hmm_state.forward_class, state.forward_pdf},
                                             std::pair{hmm_state.self_loop_class, state.self_loop_pdf}}) {
      auto& known = ancestors[tree.Pdf(std::array{0, state.phone}, pdf_class).value()];
      if (known.empty()) known[old_pdf] = 1;
    }
  }
  return ancestors;
}

std::unique_ptr<Component> Regrouped(const Component& component, const Ancestors& ancestors) {
  const auto old = dynamic_cast<const nnet3::NaturalGradientAffineComponent&>(component).ToRecord();
  auto record = old;
  record.output_dim = static_cast<int32_t>(ancestors.size());
  record.weights = Matrix(record.output_dim, old.weights.cols());
  record.bias.assign(record.output_dim, 0);
  for (int32_t pdf = 0; pdf < record.output_dim; ++pdf) {
    double total = 0;
    for (const auto& [old_pdf, count] : ancestors[pdf]) total += count;
    for (const auto& [old_pdf, count] : ancestors[pdf]) {
      const auto share = static_cast<float>(count / total);
      record.bias[pdf] += share * old.bias[old_pdf];
      for (int32_t c = 0; c < old.weights.cols(); ++c) record.weights(pdf, c) += share * old.weights(old_pdf, c);
    }
  }
  return std::make_unique<nnet3::NaturalGradientAffineComponent>(std::move(record));
}

void ReplaceOutputLayers(const Ancestors& ancestors, Nnet& nnet) {
  const std::vector<OutputLayer> layers = OutputLayersOf(nnet);
  nnet.Edit([&](std::vector<nnet3::Node>&, std::vector<NamedComponent>& components) {
    for (const OutputLayer& layer : layers) {
      std::unique_ptr<Component>& affine = components[layer.affine->component].component;
      affine = Regrouped(*affine, ancestors);
      if (layer.log_softmax == nullptr) continue;
      ParameterRandom unused(0);
      components[layer.log_softmax->component].component = MakeComponent(
          ConfigLine(fmt::format("component name=a type=LogSoftmaxComponent dim={}", ancestors.size())), unused);
    }
  });
}

}  // namespace

void CheckCanRealign(const Nnet& nnet, const LearningRules& rules) {
  for (const OutputLayer& layer : OutputLayersOf(nnet)) {
    if (rules.IsFrozen(layer.affine->component) ||
        (layer.log_softmax != nullptr && rules.IsFrozen(layer.log_softmax->component))) {
      Fail(ErrorKind::kBadSetting, "`realign_at` replaces the layer of '{}', so that cannot be frozen",
           layer.affine->name);
    }
  }
}

Targets Realign(const RealignJob& job, const Targets& old, PhoneLmBuilder phone_lm, Nnet& nnet) {
  const auto [statistics, failures] = AlignCorpus(job, old, nnet, phone_lm);
  for (const Item& item : job.corpus.valid) phone_lm.Add(item);

  Targets targets{hmm::ClusterBiphoneTree(job.lang.topology, job.lang.phone_sets, statistics.frames,
                                          {.num_pdfs = job.num_pdfs, .extra_questions = PositionQuestions(job.lang)})};
  targets.transitions = hmm::TransitionModel(targets.tree, job.lang.topology);
  targets.phone_lm = std::move(phone_lm).Finish(job.grammar);
  ReplaceOutputLayers(AncestorsOf(targets.tree, old, statistics), nnet);
  const int64_t utterances = std::ssize(job.corpus.train);
  job.console.Say("Aligned {} of {} utterances, and clustered a tree of {} pdfs", utterances - failures, utterances,
                  targets.tree.NumPdfs());
  return targets;
}

}  // namespace doppio::fit
