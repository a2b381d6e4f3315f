// Seeded random networks of each family, with and without i-vectors: files, training, and all three ways of chunking.

#include <array>

#include "base/random.h"
#include "nnet3/plan/time-context.h"
#include "oracle/nnet-fixture.h"
#include "support/recurrent.h"

namespace doppio::testing {
namespace {

// Each family adds layers that lead from `last` to a new `last`, both of dimension 20. Tanh stands in for the
// rectifier, whose units flip on rounding.
class RandomNetwork {
 public:
  explicit RandomNetwork(Random& random) : random_(random) {}

  void Tdnnf() {
    Affine(20, 48);
    for (int32_t layers = Pick(2, 4); layers > 0; --layers) {
      const std::string bypass = last_;
      const int32_t stride = Pick(1, 3);
      const int32_t bottleneck = Pick(10, 50);
      Add(fmt::format("Tdnn input-dim=48 output-dim={} time-offsets=-{},0 use-bias=false", bottleneck, stride));
      Add(fmt::format("Tdnn input-dim={} output-dim=48 time-offsets=0,{}", bottleneck, stride));
      Activate(48, 48);
      Add("NoOp dim=48", fmt::format("Sum(Scale(0.66, {}), {})", bypass, last_));
    }
    Affine(48, 20);
  }

  void CnnTdnn() {
    int32_t height = 10;
    int32_t filters = 2;
    for (int32_t layers = Pick(2, 3); layers > 0; --layers) {
      const int32_t step = Pick(1, 2);
      const int32_t new_height = (height + step - 1) / step;
      const int32_t new_filters = Pick(12, 20);
      Add(
          fmt::format("TimeHeightConvolution num-filters-in={} num-filters-out={} height-in={} height-out={} "
                      "height-subsample-out={} height-offsets=-1,0,1 rank-in=8 time-offsets=-{},0,1 {}",
                      filters, new_filters, height, new_height, step, Pick(1, 3),
                      Pick(0, 1) == 0 ? "" : "required-time-offsets=0"));
      height = new_height;
      filters = new_filters;
      Activate(height * filters, filters);
    }
    Affine(height * filters, 20);
    Tdnnf();
  }

  void StatisticsPooling() {
    const std::string frames = last_;
    const int32_t period = 3 * Pick(1, 2);
    Add(fmt::format("StatisticsExtraction input-dim=20 output-period={}", period));
    Add(fmt::format(
        "StatisticsPooling input-dim=41 input-period={} left-context={} right-context={} output-stddevs=true", period,
        period * Pick(2, 6), period * Pick(0, 3)));
    Add("NaturalGradientAffine input-dim=60 output-dim=20",
        fmt::format("Append({}, Round({}, {}))", frames, last_, period));
  }

  void Lstm() {
    for (int32_t layers = Pick(1, 2); layers > 0; --layers) {
      Recur(RecurrentLayer{.name = NewName(), .input = last_, .delay = -Pick(1, 3), .cells = 4},
            &RecurrentLayer::Lstmp);
      Add(fmt::format("Tdnn input-dim=20 output-dim=20 time-offsets=-{},0,{}", Pick(1, 3), Pick(1, 3)),
          fmt::format("Sum({}, front)", last_));
    }
  }

  void Blstm() {
    const std::string input = last_;
    const int32_t delay = Pick(1, 3);
    Recur({.name = NewName(), .input = input, .delay = -delay, .cells = 4}, &RecurrentLayer::Lstmp);
    const std::string forth = last_;
    Recur({.name = NewName(), .input = input, .delay = delay, .cells = 4}, &RecurrentLayer::Lstmp);
    Add("Affine input-dim=60 output-dim=20", fmt::format("Append({}, {}, {})", forth, last_, input));
  }

  void Gru() {
    const RecurrentLayer first{NewName(), last_, -Pick(1, 3), "self-repair-scale=0"};
    config_ += first.Gru(Pick(0, 1) == 1);
    Recur({first.name + "o", first.name, -Pick(1, 3), "self-repair-scale=0"}, &RecurrentLayer::OutputGru);
  }

  void Attention() {
    for (int32_t layers = Pick(1, 2); layers > 0; --layers) {
      const int32_t heads = Pick(2, 4);
      const int32_t key = Pick(4, 12);
      const int32_t value = Pick(12, 20);
      const int32_t left = Pick(1, 5);
      const int32_t right = Pick(0, 2);
      Affine(20, heads * (2 * key + value + left + 1 + right));
      Add(
          fmt::format("RestrictedAttention num-heads={} key-dim={} value-dim={} num-left-inputs={} num-right-inputs={} "
                      "time-stride={} num-left-inputs-required={} num-right-inputs-required={}",
                      heads, key, value, left, right, Pick(1, 3), Pick(0, left), Pick(0, right)));
      const int32_t dim = heads * (value + left + 1 + right);
      Activate(dim, dim);
      Affine(dim, 20);
    }
  }

  std::string Config(bool ivectors) const {
    return std::string("input-node name=input dim=20\n") + (ivectors ? "input-node name=ivector dim=5\n" : "") +
           Layer("front", fmt::format("NaturalGradientAffine input-dim={} output-dim=20", ivectors ? 65 : 60),
                 fmt::format("Append(Offset(input, -1), input, Offset(input, 1){})",
                             ivectors ? ", ReplaceIndex(ivector, t, 0)" : "")) +
           config_ + Layer("final", "NaturalGradientAffine input-dim=20 output-dim=30", last_) +
           Layer("log", "LogSoftmax dim=30", "final") + "output-node name=output input=log\n";
  }

 private:
  int32_t Pick(int32_t low, int32_t high) { return random_.Integer(low, high); }
  std::string NewName() { return fmt::format("n{}", count_++); }

  void Add(const std::string& type, const std::string& input = "") {
    const std::string name = NewName();
    config_ += Layer(name, type, input.empty() ? last_ : input);
    last_ = name;
  }
  void Affine(int32_t in, int32_t out) {
    Add(fmt::format("NaturalGradientAffine input-dim={} output-dim={} rank-in=8 rank-out=8", in, out));
  }
  void Activate(int32_t dim, int32_t block_dim) {
    Add(fmt::format("Tanh dim={}", dim));
    Add(fmt::format("BatchNorm dim={} block-dim={}", dim, block_dim));
  }
  void Recur(const RecurrentLayer& layer, std::string (RecurrentLayer::*lines)() const) {
    config_ += (layer.*lines)();
    last_ = layer.name;
  }

  Random& random_;
  std::string config_;
  std::string last_ = "front";
  int32_t count_ = 0;
};

struct Family {
  std::string_view name;
  void (RandomNetwork::*add_layers)();
};

constexpr std::array kFamilies{Family{"Tdnnf", &RandomNetwork::Tdnnf},
                               Family{"CnnTdnn", &RandomNetwork::CnnTdnn},
                               Family{"Pooling", &RandomNetwork::StatisticsPooling},
                               Family{"Lstm", &RandomNetwork::Lstm},
                               Family{"Blstm", &RandomNetwork::Blstm},
                               Family{"Gru", &RandomNetwork::Gru},
                               Family{"Attention", &RandomNetwork::Attention}};
constexpr int32_t kSeedsPerFamily = 4;

class RandomFamily : public AgainstKaldi, public ::testing::WithParamInterface<int32_t> {
 protected:
  const Family& family() const { return kFamilies[GetParam() / kSeedsPerFamily]; }
  bool HasIvectors() const { return GetParam() % 2 == 1; }
  int32_t Pick(int32_t low, int32_t high) { return random_.Integer(low, high); }

  void WriteExamples() {
    WriteTable<Matrix>("ark:" + work_.Path("train.ark"), {{"u", GaussianMatrix(3600, 20, 7)}});
    WriteTable<Matrix>("ark:" + work_.Path("train-ivectors.ark"), {{"u", GaussianMatrix(360, 5, 8)}});
    const int32_t factor = Pick(0, 1) == 0 ? 1 : 3;
    std::string labels = "u";
    for (int32_t t = 0; t < 3600; t += factor) labels += fmt::format(" [ {} 1 ]", Pick(0, 29));
    work_.Write("labels.txt", labels + "\n");
    const nnet3::TimeContext context = nnet3::ComputeContext(ReadNnet(work_.Path("0.raw")));
    work_.Run(fmt::format(
        "nnet3-get-egs {} --num-pdfs=30 --num-frames=30 --frame-subsampling-factor={} --left-context={} "
        "--right-context={} ark:train.ark ark:labels.txt ark:- | nnet3-merge-egs --minibatch-size=15 ark:- ark:egs.ark",
        HasIvectors() ? "--online-ivectors=ark:train-ivectors.ark --online-ivector-period=10" : "", factor,
        context.left + Pick(0, 8), context.right + Pick(0, 4)));
  }

  void WriteIvectors() const {
    WriteTable<Matrix>(
        "ark:" + work_.Path("online.ark"),
        {{"a", GaussianMatrix(1, 5, 4)}, {"b", GaussianMatrix(7, 5, 5)}, {"c", GaussianMatrix(31, 5, 6)}});
    work_.Write("whole.txt", "a [ 1 -1 2 0 1 ]\nb [ 0 2 -1 1 -2 ]\nc [ 1 1 -2 0 2 ]\n");
    work_.Write("utt2spk", "a b\nb c\nc c\n");
  }

  std::string CommonFlags(bool online) {
    const int32_t factor = Pick(1, 3);
    std::string flags = fmt::format("--frame-subsampling-factor={} --frames-per-chunk={}", factor, Pick(10, 60));
    if (!HasIvectors()) return flags;
    return flags +
           (online ? " --online-ivectors=ark:online.ark --online-ivector-period=7" : " --ivectors=ark:whole.txt");
  }

  std::string ContextFlags() {
    std::string flags;
    for (const char* name : {"left-context", "right-context", "left-context-initial", "right-context-final"}) {
      if (Pick(0, 2) > 0) flags += fmt::format(" --extra-{}={}", name, Pick(0, 9));
    }
    return flags;
  }

  // No tool writes the looped scores, but a lattice that keeps every arc of a one-state graph holds them all.
  double LoopedError(const std::string& flags) const {
    const std::string decode =
        "nnet3-latgen-faster-looped --acoustic-scale=1 --beam=1000 --lattice-beam=1000 --determinize-lattice=false " +
        flags +
        " final.mdl loop.fst ark:feats.ark ark,t:- | awk 'NF == 1 && /^[a-z]/ { key = $1 } "
        "NF == 5 { sub(/.*,/, \"\", $5); print key, $1, $3, \"cost\", $5 }' | sort";
    const DoubleVector theirs = NumbersAfter(work_.RunKaldi(decode).out, "cost");
    EXPECT_GT(theirs.size(), 30 * 80);
    return Noted("looped output", RelativeError(NumbersAfter(work_.Run(decode).out, "cost"), theirs));
  }

  void MakeDecodingFiles() const {
    WriteMonophones();
    work_.RunKaldi(
        "nnet3-am-init tree topo ours.raw final.mdl;"
        "{ seq -f '0 0 %g 0' 1 2 60; echo 0; } | fstcompile > loop.fst");
  }

  Random random_{GetParam()};
};

TEST_P(RandomFamily, AgreesWithKaldi) {
  RandomNetwork network(random_);
  (network.*family().add_layers)();
  Init(network.Config(HasIvectors()));
  CompareFiles();
  WriteExamples();
  work_.Run("nnet3-copy --learning-rate=0.0003 0.raw 0.raw");
  EXPECT_LT(TrainingError(""), 1e-3);

  WriteFeatures(20);
  WriteIvectors();
  MakeDecodingFiles();
  for (const bool online : {true, false}) {
    std::string flags = CommonFlags(online);
    flags += ContextFlags() + (HasIvectors() && !online ? " --utt2spk=ark:utt2spk" : "");
    EXPECT_LT(OutputError(flags, online ? "ours.raw" : "kaldi.raw"), 1e-4) << flags;
    flags += Pick(0, 1) == 0 ? "" : " --ensure-exact-final-context";
    EXPECT_LT(OutputError(flags, "ours.raw", "nnet3-compute-batch"), 1e-4) << flags;
    flags = CommonFlags(online);
    flags += fmt::format(" --extra-left-context-initial={}", Pick(0, 6));
    EXPECT_LT(LoopedError(flags), 1e-4) << flags;
  }
}

INSTANTIATE_TEST_SUITE_P(Seeded, RandomFamily, ::testing::Range<int32_t>(0, kFamilies.size() * kSeedsPerFamily),
                         [](const auto& info) {
                           return fmt::format("{}{}", kFamilies[info.param / kSeedsPerFamily].name, info.param);
                         });

}  // namespace
}  // namespace doppio::testing
