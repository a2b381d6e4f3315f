#include "crashes/writers.h"

#include <algorithm>

#include "base/random.h"
#include "base/text.h"
#include "io/folders.h"

namespace doppio::testing {
namespace {

namespace fs = std::filesystem;

// The command with each of two arguments in place of {}.
Writing Twice(const std::string& name, const std::string& command, const char* first, const char* second) {
  return {name, fmt::format(fmt::runtime(command), first), fmt::format(fmt::runtime(command), second)};
}

const std::string kFit =
    "nnet3-fit --overwrite --num-threads=1 --network=inputs/network.xconfig --feature-config=inputs/fbank.conf "
    "--num-epochs=60 --frames-per-minibatch=200 {} inputs/data out/model";

}  // namespace

std::vector<Writing> Writings() {
  return {
      Twice("Model", "nnet3-init --srand={} large.config out/0.raw", "1", "2"),
      Twice("TextModel", "nnet3-am-copy --binary=false --scale={} final.mdl out/final.mdl", "1", "2"),
      {"TrainedModelInPlace", "nnet3-am-copy --raw=true final.mdl out/1.raw",
       "nnet3-chain-train --use-gpu=no out/1.raw den.fst ark:e2e.cegs out/1.raw"},
      Twice("ArchiveAndScript",
            "compute-fbank-feats --sample-frequency=8000 --frame-shift={} scp:inputs/data/wav.scp "
            "ark,scp:out/a.ark,out/a.scp",
            "2", "0.5"),
      {"ArchiveInPlace", "cp feats.ark out", "copy-feats ark:out/feats.ark ark,t,f:out/feats.ark"},
      Twice("Examples", "nnet3-chain-copy-egs --frame-shift={} ark:e2e.cegs ark:out/1.cegs ark:out/2.cegs", "0", "1"),
      Twice("Lattices", "lattice-scale --acoustic-scale={} ark:compact.lat ark:out/lat", "1", "2"),
      Twice("Graph",
            "make-decoding-graph --self-loop-scale={} --read-disambig-syms=lang/phones/disambig.int "
            "lang/L_disambig.fst G.fst tree transitions out/HCLG.fst",
            "1", "0.5"),
      Twice("Tree", "make-flat-start-tree --type={} lang out/tree out/transitions", "mono", "biphone"),
      Twice("LanguageModel", "estimate-ngram --order={} ark:inputs/data/text out/lm.arpa", "1", "3"),
      Twice("Audio", "wav-perturb-to-lengths --speed={} scp:inputs/data/wav.scp ark:out/wav.ark", "1", "0.25"),
      Twice("NoisePack", "wav-pack-noise --sample-frequency={} scp:inputs/data/wav.scp out/pack", "8000", "48000"),
      Twice("LangFolder", "prepare-lang {} inputs/lexicon.txt out/lang", "--oov=c",
            "--position-dependent-phones=false"),
      Twice("ConfigFolder", "nnet3-xconfig --num-targets={} inputs/network.xconfig out/configs", "5", "5000"),
      {"DataFolder", "for file in text wav.scp; do sort -r inputs/data/$file >out/$file; done", "fix-data-dir out"},
      Twice("ModelFolder", kFit, "--srand=1", "--lexicon=inputs/lexicon.txt"),
      {"VoskFolder",
       "nnet3-fit --init=model --num-epochs=0 --lm-order=1 inputs/data other; nnet3-export other out/vosk",
       "nnet3-export model out/vosk"},
      {"Onnx", "echo old >out/model.onnx", "nnet3-export model out/model.onnx"},
  };
}

Files ResultsIn(const std::string& folder) {
  const std::set<std::string> kProgress{".lock",   "checkpoint",  "checkpoint.txt", "checkpoint.manifest",
                                        "fit.log", "report.html", "dropped.txt",    "network.xconfig"};
  Files files;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(folder)) {
    if (!entry.is_regular_file() || kProgress.contains(entry.path().filename()) ||
        entry.path().filename().string().starts_with(".doppio-"))
      continue;
    files[entry.path().lexically_relative(folder)] = io::ReadWholeFile(entry.path());
  }
  return files;
}

std::optional<std::string> ContentOf(const Files& files, const std::string& name) {
  const auto found = files.find(name);
  return found != files.end() ? std::optional(found->second) : std::nullopt;
}

std::set<size_t> ChooseMoments(const std::vector<FileCall>& calls) {
  const char* setting = std::getenv("DOPPIO_KILLS");
  const size_t wanted = std::min<size_t>(setting != nullptr ? ParseNumber<int32_t>(setting).value() : 8, calls.size());
  Random random(0);
  std::vector<size_t> namings;
  for (size_t i = 0; i + 1 < calls.size(); ++i) {
    if (calls[i].changes_names()) namings.insert(namings.end(), {i, i + 1});
  }
  std::set<size_t> moments{calls.size() - 1};
  for (size_t i = 0; i < wanted / 2; ++i) moments.insert(namings[random.Integer(0, std::ssize(namings) - 1)]);
  const size_t first_write =
      std::find_if(calls.begin(), calls.end(), [](const FileCall& call) { return call.kind == FileCall::kWrite; }) -
      calls.begin();
  const auto earliest = static_cast<int32_t>(std::min(first_write, calls.size() - wanted));
  while (moments.size() < wanted) moments.insert(random.Integer(earliest, std::ssize(calls) - 1));
  return moments;
}

Writers::Writers() {
  work_.Write("large.config",
              "input-node name=input dim=300\ncomponent name=a type=AffineComponent input-dim=300 output-dim=300\n"
              "component-node name=a component=a input=input\noutput-node name=output input=a\n");
  work_.Run(fmt::format("cp -r {0}/0.1.0/. {0}/inputs .; mkdir out; {1}; cp -r out old; OMP_NUM_THREADS=1 {2}",
                        ShellQuote(SourcePath("tests/released")), GetParam().before, GetParam().command));
  old_ = ResultsIn(work_.Path("old"));
  new_ = ResultsIn(work_.Path("out"));
}

void Writers::Reset() const {
  fs::remove_all(work_.Path("out"));
  fs::copy(work_.Path("old"), work_.Path("out"), fs::copy_options::recursive);
}

void Writers::ExpectEachFileOldOrNew(const Files& now) const {
  for (const Files* files : {&old_, &new_, &now}) {
    for (const auto& [name, ignored] : *files) {
      const std::optional<std::string> content = ContentOf(now, name);
      EXPECT_TRUE(content == ContentOf(old_, name) || content == ContentOf(new_, name)) << name;
    }
  }
}

}  // namespace doppio::testing
