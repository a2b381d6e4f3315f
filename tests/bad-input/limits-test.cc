// The limits of docs/errors.md. Past each, the refusal needs little time and memory.

#include <fmt/core.h>

#include "bad-input/fixture.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

using namespace std::string_literals;

// Every way in which a tool takes a file, which is called FILE.
const std::vector<std::string> kTextInputs{
    "nnet3-init FILE out.raw",
    "nnet3-copy --config=FILE net.raw out.raw",
    "nnet3-copy --edits-config=FILE net.raw out.raw",
    "copy-feats scp:FILE ark:out.ark",
    "nnet3-xvector-get-egs --num-pdfs=7 FILE ark:feats.ark ark:out.ark",
    "wav-pack-noise scp:FILE out.pack",
};
const std::vector<std::string> kOtherInputs{
    "nnet3-copy FILE out.raw",
    "nnet3-am-copy FILE out.mdl",
    "copy-feats FILE out.mat",
    "copy-feats ark:FILE ark:out.ark",
    "nnet3-train net.raw ark,bg:FILE out.raw",
    "compute-wer ark:FILE ark:labels",
    "lattice-copy ark:FILE ark:out.ark",
};

class Limits : public BadInput {
 protected:
  void SetUp() override {
    if (!CanCapMemory()) GTEST_SKIP() << "A sanitizer needs more address space than the cap allows";
    MakeModel();
    MakeFeatures();
  }

  void RefusedQuickly(const std::string& command, const Facts& facts) const { Refused(Capped(command), facts); }

  // A file without end: the start, and then this character for ever.
  static std::string Endless(const std::string& start, char fill) {
    return fmt::format("<(printf '{}'; tr '\\0' {} </dev/zero 2>&-)", start, fill);
  }

  void RefusedConfig(const std::string& config, const Facts& facts) const {
    work_.Write("net.config", config);
    RefusedQuickly("nnet3-init net.config result", facts);
  }

  static std::string Nested(int depth) {
    std::string opening;
    for (int i = 1; i < depth; ++i) opening += "Scale(1, ";
    return "input-node name=input dim=1\noutput-node name=output input=" + opening + "input" +
           std::string(depth - 1, ')');
  }
};

TEST_F(Limits, EndlessZeros) {
  for (const auto& commands : {kTextInputs, kOtherInputs}) {
    for (const std::string& command : commands) {
      RefusedQuickly(Replaced(command, "FILE", "/dev/zero"), {"/dev/zero", "damaged at byte 0"});
    }
  }
  work_.Write("wav.scp", "u1 /dev/zero\nu2 cat header /dev/zero |\n");
  work_.Write("header", "RIFF\xFF\xFF\xFF\xFFWAVE");
  RefusedQuickly("compute-mfcc-feats scp:wav.scp ark:result", {"/dev/zero", "no WAV"});
  RefusedQuickly("compute-mfcc-feats 'scp:tail -1 wav.scp |' ark:result", {"'u2'", "damaged"});
}

TEST_F(Limits, EndlessLine) {
  const Facts facts{"/dev/fd/", "longer than the limit of 67108864 bytes"};
  for (const std::string& command : kTextInputs) RefusedQuickly(Replaced(command, "FILE", Endless("", 'a')), facts);
  RefusedQuickly("compute-wer ark:" + Endless("u1 ", 'a') + " ark:labels", facts);
  RefusedQuickly("nnet3-info " + Endless("<Nnet3>\\n", 'a'), facts);
}

TEST_F(Limits, EndlessWord) {
  const Facts facts{"/dev/fd/", "limit of 4096 bytes"};
  for (const std::string& command : kOtherInputs) RefusedQuickly(Replaced(command, "FILE", Endless("", 'a')), facts);
  RefusedQuickly("feat-to-len ark:" + Endless("u1 [ 0.", '0'), facts);
}

TEST_F(Limits, LongestKey) {
  const std::string key(4096, 'k');
  work_.Write("long.scp", key + " feats.ark:3\n");
  EXPECT_EQ(ResultOf("copy-feats scp:long.scp ark:- | feat-to-len ark:- ark,t:result"), key + " 20 \n");
  work_.Write("long.scp", key + "k feats.ark:3\n");
  RefusedQuickly("copy-feats scp:long.scp ark:result", {"long.scp:1:", "limit of 4096 bytes"});
  RefusedConfig("input-node dim=1 name=" + key, {"net.config:1:", "limit of 4096 bytes"});
}

TEST_F(Limits, LinesOfNumbersMayBeLonger) {
  const std::string row = fmt::format("head -700000 <(yes '{:>100}') | tr -d '\\n'", 1);  // 70 MB
  EXPECT_EQ(ResultOf(Capped("feat-to-dim ark:<(printf 'u1 ['; " + row + "; echo ' ]') result")), "700000\n");
}

TEST_F(Limits, DescriptorDepth) {
  work_.Write("deep.config", Nested(1000));
  work_.Write("flat.config", Nested(1));
  Same("nnet3-init flat.config result", Capped("nnet3-init deep.config result"));
  for (const int depth : {1001, 1000000}) RefusedConfig(Nested(depth), {"net.config:2:", "limit of 1000"});
}

TEST_F(Limits, Dimensions) {
  const std::string widest = "input-node name=input dim=16777216\noutput-node name=output input=input\n";
  work_.Write("widest.config", widest);
  EXPECT_THAT(ResultOf(Capped("nnet3-init widest.config - | nnet3-info - >result")), Mentions("dim=16777216"));
  RefusedConfig(Replaced(widest, "216", "217"), {"net.config:1:", "at most 16777216"});
  RefusedConfig(Replaced(widest, "input=input", "input=Append(input, input)"), {"33554432", "limit is 16777216"});
}

TEST_F(Limits, Parameters) {
  const auto square = [](int dim) {
    return fmt::format("component name=huge type=AffineComponent input-dim={0} output-dim={0}", dim);
  };
  RefusedConfig(square(40000), {"component 'huge'", "6.4 GB of memory", "2^30"});
  RefusedConfig(square(20000), {"component 'huge'", "1.6 GB of memory", "only 1.02 GB"});
  RefusedConfig(square(15900), {"component 'huge'", "memory"});
}

TEST_F(Limits, RankOfNaturalGradient) {
  MakeExamples();
  const std::string wide = Replaced(Replaced(kNetwork, "dim=12", "dim=50000"), "dim=24", "dim=100000");
  MakeModel(Replaced(wide, "-1,0,1", "-1,0,1 rank-out=40000"));
  RefusedQuickly("nnet3-train net.raw ark:merged result", {"component 'hidden'", "rank 40000", "limit is 4096"});
  work_.Run("nnet3-compute net.raw ark:feats.ark ark:result");
}

TEST_F(Limits, SizesInHeaders) {
  const std::string size = "\4\0\0\0\x10"s;  // 2^28
  const std::vector<std::string> headers = {"FM " + size + "\4\1\0\0\0"s, "DM " + size + size,
                                            "CM2 \0\0\0\0\0\0\0\0\0\0\0\x10\2\0\0\0"s};
  for (const std::string& header : headers) {
    work_.Write("bad.ark", ("u1 \0B"s + header).append(1000, '\1'));
    RefusedQuickly("copy-feats ark:bad.ark ark:result", {"bad.ark", "'u1'", "damaged", "only 1 kB follow"});
    RefusedQuickly("copy-feats 'ark:cat bad.ark /dev/zero |' ark:result", {"bad.ark", "'u1'", "damaged", "memory"});
  }
  work_.Write("bad.ark", "u1 \0B"s + size);
  RefusedQuickly("ali-to-post ark:bad.ark ark:result", {"bad.ark", "'u1'", "damaged", "268435456"});
}

// Under the limit, a pipe has to prove a size by its bytes.
TEST_F(Limits, SizesInPipes) {
  work_.Write("bad.ark", "u1 \0BFM \4\0\0\0\x0E\4\1\0\0\0"s);
  RefusedQuickly("copy-feats 'ark:cat bad.ark |' ark:result", {"'u1'", "truncated or damaged", "940 MB"});
  RefusedQuickly("feat-to-len 'ark:cat bad.ark /dev/zero |'", {"bad.ark", "'u1'", "out of memory"});
}

}  // namespace
}  // namespace doppio::testing
