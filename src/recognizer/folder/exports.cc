#include "recognizer/folder/exports.h"

#include <filesystem>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "io/folders.h"
#include "lang/model-lang.h"
#include "lang/ngram-mixing.h"
#include "lang/word-positions.h"
#include "nnet3/model/export.h"
#include "nnet3/model/operations.h"
#include "recognizer/folder/graph-folder.h"
#include "recognizer/folder/make-graph.h"
#include "recognizer/folder/model-folder.h"
#include "recognizer/folder/option-texts.h"
#include "recognizer/folder/rescorer-files.h"

namespace doppio::recognizer {
namespace {

constexpr std::string_view kSignatureText = "nnet3-export wrote this folder, and may replace its files.\n";

void CheckCanStream(const ModelParts& model, std::string_view program) {
  const feat::FeatureSettings& features = model.settings.features;
  if (features.type == feat::FeatureSettings::kExternal)
    Fail(ErrorKind::kUnsupported, "its features are of an unknown kind, so {} cannot make them", program);
  if (features.cmvn != "online" && features.cmvn != "none") {
    Fail(ErrorKind::kUnsupported,
         "it normalizes features by {}, which {} cannot do; fine-tune it with nnet3-fit --cmvn=none --init=...",
         features.cmvn, program);
  }
  const Nnet& nnet = model.model.nnet;
  if (nnet.FindNode("ivector") != nullptr && !model.extractor)
    Fail(ErrorKind::kUnsupported, "it needs i-vectors, and has no extractor to give to {}", program);
  for (int32_t i = 0; i < nnet.NumComponents(); ++i) {
    if (nnet.component(i).Type() != "SequenceReverseComponent") continue;
    Fail(ErrorKind::kUnsupported, "component '{}' needs whole utterances, but {} decodes a stream",
         nnet.ComponentName(i), program);
  }
}

// Also gives our own models the settings that Doppio's search does not need.
void PrepareToLeave(const std::string& name, std::string_view program, WholeModel& model) {
  WithContext(name, [&] {
    CheckCanStream(model, program);
    PrepareForTest(model.model.nnet);
    nnet3::ExportForKaldi(model.model.nnet);
  });
  if (!model.published && !model.rescorer) model.streaming.search.lattice_beam = 4;
  if (!model.streaming.endpoint.silence_phones.empty()) return;
  std::vector<int32_t> silences;
  for (const int32_t phone : model.model.transitions.topology().phones()) {
    if (silences.empty() || ToLower(lang::WithoutPosition(model.phones.Symbol(phone))) == "sil")
      silences.push_back(phone);
  }
  model.streaming.endpoint.silence_phones = Join(silences, ":");
}

// For a program that multiplies the graph's costs by `graph_scale`.
std::string SearchText(const ModelParts& model, float graph_scale) {
  return fmt::format("{}--acoustic-scale={:g}\n--frame-subsampling-factor={}\n", DecodingOptionsText(model.streaming),
                     model.settings.acoustic_scale * graph_scale / model.streaming.graph_scale,
                     model.settings.frame_subsampling_factor);
}

void WriteFeatureConfig(io::FolderUpdate& update, const feat::FeatureSettings& features) {
  std::string text;
  for (const std::string_view line : Split(features.config, '\n')) {
    if (!line.empty() && !line.starts_with("--allow-")) text += fmt::format("{}\n", line);
  }
  for (const char* file : {"conf/mfcc.conf", "conf/fbank.conf"}) update.Remove(file);
  update.WriteText(fmt::format("conf/{}.conf", features.type),
                   text + "--allow-downsample=true\n--allow-upsample=true\n");
}

void WritePhones(io::FolderUpdate& update, const ModelParts& model) {
  update.WriteText("graph/phones.txt", wfst::ToText(model.phones));
  update.Remove("graph/phones/word_boundary.int");
  if (!lang::HasWordPositions(model.phones)) return;
  std::string lines;
  for (const int32_t phone : model.model.transitions.topology().phones())
    lines += fmt::format("{} {}\n", phone, lang::WordBoundaryName(model.phones.Symbol(phone)));
  update.WriteText("graph/phones/word_boundary.int", lines);
}

void MakeStatic(WholeModel& model) {
  if (model.graph.right) model.graph = {wfst::SourceOf(StaticGraphOf(model))};
}

// A published HCLG stays as it is, since another graph would not give quite the same words.
void MakeLookAhead(WholeModel& model) {
  std::optional<LanguageModel> language_model = model.grammar ? LanguageModelOf(model) : std::nullopt;
  if (!language_model || model.lexicon.empty()) return;
  const lang::Lang lang = lang::MakeModelLang(model.lexicon, model.phones, model.model.transitions.topology());
  for (const auto& [id, word] : language_model->in_graph.words.symbols()) {
    if (!lang.words.Find(word)) Fail("the model's lexicon lacks '{}', which its graph has", Printable(word));
  }
  MakeGraph(lang, std::move(*language_model), true, model);
}

}  // namespace

void WriteVoskFolder(WholeModel model, const std::string& name, const std::string& destination, bool static_graph) {
  constexpr std::string_view kSignature = "am/doppio-export";
  PrepareToLeave(name, "Vosk", model);
  if (model.extractor && model.extractor->options().online_cmvn_iextractor)
    Fail(ErrorKind::kUnsupported, "{}: its extractor needs --online-cmvn-iextractor, which Vosk does not have", name);
  const feat::FeatureSettings& features = model.settings.features;
  if (features.cmvn == "online" && !model.published) {
    Warn(
        "Vosk 0.3.45 subtracts only the global mean, so some transcripts will differ; those of a model from nnet3-fit "
        "--cmvn=none would not");
  }
  CheckDestination(destination, kSignature, "export");
  WithContext(name, [&] { static_graph ? MakeStatic(model) : MakeLookAhead(model); });

  io::FolderUpdate update(destination);
  update.WriteText(kSignature, kSignatureText);
  update.Remove("am/global_cmvn.stats");
  if (features.cmvn == "online") update.WriteObject("am/global_cmvn.stats", features.global_stats, true);
  WriteFeatureConfig(update, features);
  WriteExtractorFiles(update, model, "ivector");
  WriteGraphFolder(update, model);
  WritePhones(update, model);
  WriteRescorer(update, model.rescorer.get());
  update.WriteText("conf/model.conf", SearchText(model, kVoskGraphScale));
  update.WriteObject("am/tree", model.tree, true);
  update.WriteObject("am/final.mdl", model.model, true);
  update.WithholdLast();
  update.Commit();
}

void WriteKaldiFolder(WholeModel model, const std::string& name, const std::string& destination) {
  constexpr std::string_view kSignature = "doppio-export";
  const std::string root = std::filesystem::weakly_canonical(std::filesystem::absolute(destination));
  if (root.find_first_of("#\n") != std::string::npos)
    Fail("Kaldi's config files cannot name the folder '{}', since it has a '#' or a line break", Printable(root));
  PrepareToLeave(name, "Kaldi's online decoder", model);
  CheckDestination(destination, kSignature, "export");
  MakeStatic(model);

  io::FolderUpdate update(destination);
  update.WriteText(kSignature, kSignatureText);
  const feat::FeatureSettings& features = model.settings.features;
  WriteFeatureConfig(update, features);
  std::string config = fmt::format("--feature-type={0}\n--{0}-config={1}/conf/{0}.conf\n", features.type, root);
  for (const char* file : {"conf/online_cmvn.conf", "global_cmvn.stats", "conf/ivector_extractor.conf"})
    update.Remove(file);
  if (features.cmvn == "online") {
    update.WriteText("conf/online_cmvn.conf", OptionsText(features.online_cmvn));
    update.WriteObject("global_cmvn.stats", features.global_stats, true);
    config += fmt::format("--cmvn-config={0}/conf/online_cmvn.conf\n--global-cmvn-stats={0}/global_cmvn.stats\n", root);
  }
  WriteExtractorFiles(update, model, "ivector_extractor");
  if (model.extractor) {
    const std::string folder = root + "/ivector_extractor";
    update.WriteText("conf/ivector_extractor.conf", OptionsText(model.extractor->options(), folder, folder));
    config += fmt::format("--ivector-extraction-config={}/conf/ivector_extractor.conf\n{}", root,
                          OptionsText(model.streaming.silence));
  }
  update.WriteText("conf/online.conf", config + SearchText(model, 1));
  update.WriteText("frame_subsampling_factor", fmt::format("{}\n", model.settings.frame_subsampling_factor));
  update.WriteText("phones.txt", wfst::ToText(model.phones));
  update.WriteObject("tree", model.tree, true);
  WriteGraphFolder(update, model);
  WritePhones(update, model);
  WriteRescorer(update, model.rescorer.get());
  update.WriteObject("final.mdl", model.model, true);
  update.WithholdLast();
  update.Commit();
}

}  // namespace doppio::recognizer
