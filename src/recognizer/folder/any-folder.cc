#include "recognizer/folder/any-folder.h"

#include <algorithm>
#include <filesystem>

#include "base/error.h"
#include "base/log.h"
#include "base/text.h"
#include "io/file.h"
#include "io/folder-update.h"
#include "io/folders.h"
#include "recognizer/folder/graph-folder.h"
#include "recognizer/folder/kaldi-folder.h"
#include "recognizer/folder/model-folder.h"
#include "recognizer/folder/online-config.h"
#include "recognizer/folder/rescorer-files.h"
#include "wfst/fst-io.h"

namespace doppio::recognizer {
namespace {

namespace fs = std::filesystem;

// Vosk fixes these in its code.
constexpr float kSilenceWeight = 0.001F;
constexpr float kMaxCount = 100;

// Gathers the names of the files that a folder lacks, so that one error has them all.
class Inventory {
 public:
  explicit Inventory(std::string folder) : folder_(std::move(folder)) {}

  std::string Path(const std::string& name) const { return folder_ + "/" + name; }
  bool Has(const std::string& name) const { return io::PathExists(Path(name)); }

  bool HasAny(std::initializer_list<std::string> names) const {
    return std::any_of(names.begin(), names.end(), [&](const std::string& name) { return Has(name); });
  }

  std::string Need(const std::string& name) {
    if (!Has(name)) missing_.push_back(name);
    return Path(name);
  }

  void NeedGraph(const std::string& in) {
    if (Has(in + "HCLG.fst")) return;
    if (!HasAny({in + "HCLr.fst", in + "Gr.fst", in + "disambig_tid.int"}))
      return missing_.push_back(in + "HCLG.fst (or HCLr.fst and Gr.fst)");
    for (const char* name : {"HCLr.fst", "Gr.fst", "disambig_tid.int"}) Need(in + name);
  }

  void Check() const {
    if (missing_.empty()) return;
    Fail(ErrorKind::kNotFound, "the model in {} lacks {}; its download or its unpacking may have been cut short",
         folder_, Join(missing_, ", "));
  }

 private:
  std::string folder_;
  std::vector<std::string> missing_;
};

std::vector<std::string> Subfolders(const std::string& folder, FunctionRef<bool(const Inventory&)> is_wanted) {
  std::vector<std::string> found;
  std::error_code error;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, error)) {
    if (is_wanted(Inventory(entry.path()))) found.push_back(entry.path());
  }
  std::sort(found.begin(), found.end());
  return found;
}

bool TakesIvectors(const ModelParts& parts) { return parts.model.nnet.FindNode("ivector") != nullptr; }

OnlineConfig ReadVoskConfig(const Inventory& files, bool old) {
  OnlineConfig config;
  if (old) {
    config.decode.search = {.beam = 13, .lattice_beam = 6, .max_active = 7000};
    config.acoustic_scale = 1;
    config.frame_subsampling_factor = 3;
    config.endpoint.silence_phones = "1:2:3:4:5:6:7:8:9:10";
  } else {
    Flags flags;
    DeclareDecoding(flags, config);
    for (const char* name : {"determinize-max-delay", "determinize-min-chunk-size", "determinize-max-active"})
      flags.Ignore(name, 0);
    flags.ApplyFile(files.Path("conf/model.conf"));
    if (io::ReadWholeFile(files.Path("conf/model.conf")).empty()) Fail("{} is empty", files.Path("conf/model.conf"));
  }
  config.silence = {config.endpoint.silence_phones, kSilenceWeight};
  return config;
}

// The old layout has no model.conf, and keeps the files of am/, conf/ and graph/ at the top.
ModelParts ReadVoskFolder(const std::string& folder, const std::string& graph, bool old) {
  Inventory files(folder);
  const auto in = [&](const std::string& subfolder) { return old ? "" : subfolder + "/"; };
  const std::string network = files.Need(in("am") + "final.mdl");
  if (!old) files.Need("conf/model.conf");
  const bool fbank = !files.Has(in("conf") + "mfcc.conf") && files.Has(in("conf") + "fbank.conf");
  const std::string features = files.Need(in("conf") + (fbank ? "fbank.conf" : "mfcc.conf"));
  if (graph.empty()) files.NeedGraph(in("graph"));
  const bool rescores = graph.empty() && files.Has("rescore/G.carpa");
  if (rescores) files.Need("rescore/G.fst");
  ModelParts parts;
  if (io::PathExists(network)) parts.model = nnet3::ReadAcousticModel(network);
  IvectorConfig ivectors;
  if (TakesIvectors(parts)) {
    ivectors = {files.Need("ivector/final.mat"),
                files.Need("ivector/global_cmvn.stats"),
                files.Need("ivector/online_cmvn.conf"),
                files.Need("ivector/splice.conf"),
                files.Need("ivector/final.dubm"),
                files.Need("ivector/final.ie"),
                {.max_count = kMaxCount}};
  }
  files.Check();

  OnlineConfig config = ReadVoskConfig(files, old);
  config.feature_type = fbank ? "fbank" : "mfcc";
  config.mfcc_config = config.fbank_config = features;
  config.add_pitch = files.Has(in("conf") + "pitch.conf");
  const auto as_it_is = [](const std::string& path) { return path; };
  WithContext(config.add_pitch ? files.Path(in("conf") + "pitch.conf") : features,
              [&] { Apply(config, as_it_is, parts); });
  parts.streaming.graph_scale = kVoskGraphScale;
  if (files.Has(in("am") + "global_cmvn.stats")) {
    parts.settings.features.cmvn = "online";
    parts.settings.features.online_cmvn = {};
    parts.settings.features.global_stats = ReadObject<DoubleMatrix>(files.Path(in("am") + "global_cmvn.stats"));
  }
  if (TakesIvectors(parts)) AdoptExtractor(ivectors, as_it_is, parts);
  ReadGraphFolder(!graph.empty() ? graph : old ? folder : files.Path("graph"), parts);
  if (rescores) {
    parts.rescorer = ReadRescorer(folder);
  } else if (graph.empty() && files.Has("rescore/G.fst")) {
    Warn("{} is missing, so results are not rescored, and may have a few more errors", files.Path("rescore/G.carpa"));
  }
  if (files.Has("rnnlm"))
    Warn("Doppio does not run the RNNLM in {}, so results may have a few more errors", files.Path("rnnlm"));
  return parts;
}

// The configs have the paths of the machine that made them. The folder's own copy of a file comes first.
std::string Relocate(const std::string& folder, const std::string& path) {
  if (path.find('|') != std::string::npos)
    Fail("{}: a config names the command '{}', where a file is expected", folder, Printable(path));
  const fs::path name = fs::path(path).filename();
  const fs::path inside = fs::path(path).parent_path().filename() / name;
  for (const fs::path& candidate : {folder / inside, folder / name, fs::path(path)}) {
    if (io::PathExists(candidate)) return candidate;
  }
  Fail(ErrorKind::kNotFound, "the model in {} lacks {}, which its configs name as {}", folder, inside.string(), path);
}

bool IsGraphFolder(const Inventory& files) { return files.HasAny({"HCLG.fst", "HCLr.fst"}); }

std::vector<std::string> GraphFoldersIn(const std::string& folder) {
  return Subfolders(folder, [](const Inventory& files) { return IsGraphFolder(files); });
}

std::string FindGraph(const std::string& folder) {
  if (IsGraphFolder(Inventory(folder))) return folder;
  if (IsGraphFolder(Inventory(folder + "/graph"))) return folder + "/graph";
  const std::vector<std::string> found = GraphFoldersIn(folder);
  if (found.empty())
    Fail(ErrorKind::kNotFound,
         "the model in {} lacks a graph; put the folder of its HCLG.fst in it as graph/, or name that with `graph`",
         folder);
  if (found.size() > 1)
    Fail(ErrorKind::kBadSetting, "the model has the graphs {}; choose one with `graph`", Join(found, " and "));
  return found[0];
}

// What online.conf leaves to Kaldi's decoding script gets the values that recipes give it.
ModelParts ReadOnlineFolder(const std::string& folder, const std::string& graph) {
  Inventory files(folder);
  const std::string network = files.Need("final.mdl");
  const std::string conf = files.Need("conf/online.conf");
  files.Check();
  ModelParts parts{.model = nnet3::ReadAcousticModel(network)};
  const bool chain = !parts.model.transitions.topology().IsPlain();
  parts.settings.frame_subsampling_factor = chain ? 3 : 1;
  ReadKaldiSubsampling(folder, parts.settings);
  OnlineConfig config{.acoustic_scale = chain || parts.settings.frame_subsampling_factor > 1 ? 1 : 0.1F,
                      .frame_subsampling_factor = parts.settings.frame_subsampling_factor,
                      .frames_per_chunk = 20,
                      .decode = {{.beam = 15, .lattice_beam = 6, .max_active = 7000}}};
  Flags flags;
  DeclareDecoding(flags, config);
  DeclareFeatures(flags, config);
  flags.ApplyFile(conf);
  if (config.mfcc_config.empty() && config.fbank_config.empty() && config.feature_type != "plp")
    Fail("{} names no file of feature options; it may be truncated", conf);
  if (TakesIvectors(parts) && config.ivector_extraction_config.empty())
    Fail("{} names no i-vector extractor, and the network needs one", conf);
  if (config.silence.silence_phones.empty()) config.silence = {config.endpoint.silence_phones, kSilenceWeight};
  Apply(
      config, [&](const std::string& path) { return Relocate(folder, path); }, parts);
  if (files.Has("phones.txt")) parts.phones = wfst::ReadSymbolTable(files.Path("phones.txt"));
  ReadGraphFolder(graph.empty() ? FindGraph(folder) : graph, parts);
  return parts;
}

bool IsOnlineFolder(const Inventory& files) {
  return files.HasAny({"conf/online.conf", "conf/ivector_extractor.conf", "ivector_extractor"});
}

// The others are ours, or Kaldi's from training, or none.
enum class Kind { kVosk, kOldVosk, kOnline, kOther };

Kind KindOf(const std::string& folder) {
  const Inventory files(folder);
  if (IsModelFolder(folder) || files.Has("checkpoint")) return Kind::kOther;
  if (files.HasAny({"am", "conf/model.conf"})) return Kind::kVosk;
  if (IsOnlineFolder(files)) return Kind::kOnline;
  const bool from_training = files.Has("cmvn_opts") && !files.Has("ivector");  // Vosk's rules would skip its CMVN.
  if (!from_training && files.HasAny({"mfcc.conf", "fbank.conf", "HCLG.fst", "HCLr.fst"})) return Kind::kOldVosk;
  return !files.Has("final.mdl") && files.HasAny({"ivector", "graph", "conf/mfcc.conf"}) ? Kind::kVosk : Kind::kOther;
}

ModelParts ReadByKind(const std::string& folder, const std::string& graph) {
  if (!graph.empty() && !io::IsFolder(graph))
    Fail(ErrorKind::kBadSetting, "`graph`={} is not a folder; name the one that has HCLG.fst and words.txt", graph);
  const Kind kind = KindOf(folder);
  if (kind == Kind::kOnline) return ReadOnlineFolder(folder, graph);
  if (kind != Kind::kOther) return ReadVoskFolder(folder, graph, kind == Kind::kOldVosk);
  if (!Inventory(folder).HasAny({"model.conf", "checkpoint", "final.mdl"})) {
    const std::vector<std::string> inner = Subfolders(folder, [](const Inventory& each) {
      return each.HasAny({"am/final.mdl", "final.mdl"});
    });
    if (!inner.empty()) Fail("{} is not a model folder, but {} seems to be one", folder, inner[0]);
    if (io::IsFolder(folder))
      Fail("{} is not a model folder: it has no model.conf, am/final.mdl or conf/online.conf", folder);
  }
  ModelParts parts = ReadModelFolder(folder);
  if (graph.empty()) return parts;
  parts.rescorer.reset();  // It belongs to the folder's own graph.
  ReadGraphFolder(graph, parts);
  return parts;
}

}  // namespace

bool IsPublishedFolder(const std::string& folder) { return KindOf(folder) != Kind::kOther; }

bool HasGraph(const std::string& folder) { return IsGraphFolder(Inventory(folder)) || !GraphFoldersIn(folder).empty(); }

ModelParts ReadAnyFolder(const std::string& folder, const std::string& graph) {
  ModelParts parts;
  io::ReadOneVersion(folder, {"final.mdl", "am/final.mdl"}, [&] { parts = ReadByKind(folder, graph); });
  return parts;
}

}  // namespace doppio::recognizer
