// Network configs, given to nnet3-init.

#include <fmt/core.h>

#include "bad-input/fixture.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

class ConfigRow : public BadInput {
 protected:
  static std::string Edited(std::string_view from, std::string_view to) { return Replaced(kNetwork, from, to); }

  // With the first component's input.
  static std::string Reading(const std::string& descriptor) { return Edited("input=input", "input=" + descriptor); }

  static std::string Nested(int depth) {
    std::string descriptor;
    for (int i = 0; i < depth; ++i) descriptor += "Offset(";
    descriptor += "input";
    for (int i = 0; i < depth; ++i) descriptor += i % 2 == 0 ? ", 1)" : ", -1)";
    return Reading(descriptor);
  }

  void Reads(const std::string& config) const {
    work_.Write("clean.config", kNetwork);
    work_.Write("net.config", config);
    Same("nnet3-init clean.config result", "nnet3-init net.config result");
  }

  void Rejects(const std::string& config, const Facts& facts) const {
    work_.Write("net.config", config);
    Refused("nnet3-init net.config result", facts);
  }
};

TEST_F(ConfigRow, WindowsOrMixedLineEndsAndNoFinalNewline) {
  Reads(WithCrLf(kNetwork));
  Reads(Edited("dim=12\n", "dim=12\r\n"));
  Reads(kNetwork.substr(0, kNetwork.size() - 1));
}

TEST_F(ConfigRow, TabsIndentsBlankLinesAndTrailingSpaces) {
  Reads(Edited(" ", "\t"));
  Reads("  " + Edited("\n", "\n\t "));
  Reads("\n" + Edited("\n", "\n\n \t\n"));
  Reads(Edited("\n", "  \n"));
}

TEST_F(ConfigRow, CommentsInAnyScript) {
  Reads(Edited("\n", " # dim=99\n"));
  Reads("# Größe \u2212 网络\u00A0\n" + Edited("\n", "# слой \xE9\n"));
}

TEST_F(ConfigRow, QuotesAndSpacesInValues) {
  Reads(Edited("input=Append(Offset(relu, -1), relu)", "input=\"Append(Offset(relu, -1), relu)\""));
  Reads(Edited("dim=5", "dim='5'"));
  Reads(Edited("=", "= "));
  Reads(Edited("-1,0,1", "-1, 0, 1"));
}

TEST_F(ConfigRow, FolderWithSpacesOrOtherScripts) {
  work_.Write("net.config", kNetwork);
  for (const std::string folder : {"my models", "модели 模型"}) {
    work_.Write(folder + "/net.config", kNetwork);
    Same("nnet3-init net.config result",
         fmt::format("nnet3-init '{0}/net.config' '{0}/0.raw'; mv '{0}/0.raw' result", folder));
  }
}

TEST_F(ConfigRow, DeepDescriptor) { Reads(Nested(200)); }

TEST_F(ConfigRow, ByteOrderMark) { Reads(WithBom(kNetwork)); }

TEST_F(ConfigRow, SpacesAroundEquals) { Reads(Edited("=", " = ")); }

TEST_F(ConfigRow, CarriageReturnsAlone) { Reads(Edited("\n", "\r")); }

TEST_F(ConfigRow, Utf16) {
  const Facts facts{"net.config", "UTF-16", "save it as UTF-8"};
  Rejects(AsUtf16(kNetwork), facts);
  Rejects("\xFE\xFF" + AsUtf16(" " + kNetwork).substr(3), facts);
  Rejects(AsUtf16(kNetwork).substr(2), facts);
}

TEST_F(ConfigRow, PastedCharacters) {
  Rejects(Edited("input dim", "input\u00A0dim"), {"net.config:1:", "no-break space", "column 22"});
  Rejects(Edited("relu, -1", "relu, \u22121"), {"net.config:7:", "typographic minus", "column 69"});
  Rejects(Edited("=-1,0", "=\u20141,0"), {"net.config:2:", "typographic dash", "column 81"});
  Rejects(Edited("output-node", "output-node\u200B"), {"net.config:10:", "U+200B", "column 12"});
}

TEST_F(ConfigRow, BackslashAtTheEndOfALine) {
  Rejects(Edited(" time-offsets", " \\\n  time-offsets"), {"net.config:2:", "lines cannot be continued"});
}

TEST_F(ConfigRow, WrongLetterCase) {
  Rejects(Edited("input-node", "Input-Node"), {"net.config:1:", "'Input-Node'", "'input-node'"});
  Rejects(Edited("=AffineComponent", "=affinecomponent"), {"net.config:6:", "'affinecomponent'", "'AffineComponent'"});
  Rejects(Edited("Append", "append"), {"net.config:7:", "'append'", "'Append'"});
}

TEST_F(ConfigRow, MisspeltKeywordTypeOrObjective) {
  Rejects(Edited("output-node", "ouput-node"), {"net.config:10:", "'ouput-node'", "'output-node'"});
  Rejects(Edited("Rectified", "Rectifed"),
          {"net.config:4:", "'RectifedLinearComponent'", "'RectifiedLinearComponent'"});
  Rejects(Edited("input=softmax", "input=softmax objective=quadratc"), {"net.config:10:", "quadratc ", "'quadratic'"});
}

TEST_F(ConfigRow, MisspeltOptionalKey) {
  Rejects(Edited("learning-rate", "Lerning-rate"), {"net.config:6:", "'Lerning-rate'", "'learning-rate'"});
}

TEST_F(ConfigRow, MisspeltRequiredKey) {
  Rejects(Edited("input-dim=24", "input_dim=24"), {"net.config:6:", "'input_dim'", "'input-dim'"});
  Rejects(Edited("output-dim=7", "ouput-dim=7"), {"net.config:6:", "'ouput-dim'", "'output-dim'"});
  Rejects(Edited("Component dim=12", "Component size=12"), {"net.config:4:", "'size'", "'dim' is missing"});
  Rejects(Edited("input dim=5", "input size=5"), {"net.config:1:", "'size'", "'dim' is missing"});
  Rejects(Edited("type=Tdnn", "typ=Tdnn"), {"net.config:2:", "'typ'", "'type' is missing"});
  Rejects(Edited("component name=relu", "component nmae=relu"), {"net.config:4:", "'nmae'", "'name' is missing"});
}

TEST_F(ConfigRow, OptionalValueOfTheWrongForm) {
  Rejects(Edited("0.01", "0,75"), {"net.config:6:", "learning-rate=0,75", "number such as 0.75"});
  Rejects(Edited("0.01", "abc"), {"net.config:6:", "learning-rate=abc", "number such as 0.75"});
  Rejects(Edited("-1,0,1", "-1,0,1 use-bias=yes"), {"net.config:2:", "use-bias=yes", "true or false"});
}

TEST_F(ConfigRow, DimensionThatIsNoInteger) {
  for (const std::string value : {"13.0", "$feat_dim", "99999999999"}) {
    Rejects(Edited("input dim=5", "input dim=" + value), {"net.config:1:", "dim=" + value, "not a valid integer"});
    Rejects(Edited(" dim=12", " dim=" + value), {"net.config:4:", "dim=" + value, "not a valid integer"});
  }
}

TEST_F(ConfigRow, ValueOutOfRange) {
  Rejects(Edited("0.01", "-0.5"), {"net.config:6:", "learning-rate=-0.5", "at least 0"});
  Rejects(Edited("input dim=5", "input dim=-5"), {"net.config:1:", "dim=-5", "at least 1"});
  Rejects(Edited("output-dim=7", "output-dim=-7"), {"net.config:6:", "output-dim=-7", "at least 1"});
  Rejects(Edited("RectifiedLinearComponent", "DropoutComponent dropout-proportion=50"),
          {"net.config:4:", "dropout-proportion=50", "at least 0", "at most 1"});
  Rejects(Edited("RectifiedLinearComponent", "BatchNormComponent block-dim=5"),
          {"net.config:4:", "block-dim=5", "must divide 12"});
}

TEST_F(ConfigRow, KeyGivenTwice) {
  Reads(Edited("rate=0.01", "rate=0.01 learning-rate=0.01"));
  work_.Write("net.config", Edited("rate=0.01", "rate=0.01 learning-rate=0.5"));
  EXPECT_EQ(Warned("nnet3-init net.config result", {"net.config:6:", "'learning-rate'", "'0.01'", "'0.5'"}).result,
            ResultOf("nnet3-init clean.config result"));
}

TEST_F(ConfigRow, InitialValuesThatAreNotFinite) {
  for (const std::string key : {"bias-mean=", "bias-stddev=", "param-stddev="}) {
    for (const std::string value : {"nan", "inf"}) {
      Rejects(Edited("learning-rate=0.01", key + value), {"net.config:6:", key + value, "finite"});
    }
  }
}

TEST_F(ConfigRow, DimensionsThatDisagree) {
  Rejects(Edited("input-dim=24", "input-dim=36"), {"net.config:7:", "node 'final'", "dimension 24", "takes 36"});
  Rejects(Edited("input=hidden", "input=Sum(hidden, input)"), {"net.config:5:", "node 'relu'", "12 and 5"});
  Rejects(kNetwork + "dim-range-node name=part input-node=relu dim-offset=4 dim=10\n",
          {"net.config:11:", "node 'part'", "dim=10", "dimension 12"});
}

TEST_F(ConfigRow, NameThatIsUndefinedRepeatedOrNotAscii) {
  Rejects(Edited("input=hidden", "input=missing"), {"net.config:5:", "no node called 'missing'"});
  Rejects(Edited("component=relu", "component=missing"), {"net.config:5:", "no component called 'missing'"});
  Rejects(kNetwork + "input-node name=relu dim=3\n", {"net.config:11:", "node 'relu'", "twice"});
  Rejects(kNetwork + "component name=relu type=NoOpComponent dim=3\n", {"net.config:11:", "component 'relu'", "twice"});
  Rejects(Edited("hidden", "caché"), {"net.config:2:", "caché", "ASCII"});
  Rejects(Edited("input=hidden", "input=caché"), {"net.config:5:", "caché", "ASCII"});
}

TEST_F(ConfigRow, UnbalancedBrackets) {
  Rejects(Reading("Offset(input, 1"), {"net.config:3:", "'Offset(input, 1'", "column 16", "unbalanced"});
  Rejects(Reading("Offset(input, 1))"), {"net.config:3:", "column 17", "unbalanced"});
}

TEST_F(ConfigRow, MissingFile) {
  Refused("nnet3-init configs/net.config result", {"configs/net.config", "No such file or directory"});
  Rejects(kNetwork + "component name=lda type=FixedAffineComponent matrix=configs/lda.mat\n",
          {"net.config:11:", "configs/lda.mat", "No such file or directory"});
}

TEST_F(ConfigRow, Xconfig) {
  Rejects("input dim=40 name=input\nrelu-layer name=tdnn1 dim=8\n", {"net.config:1:", "is xconfig", "nnet3-xconfig"});
  Rejects("tdnnf-layer name=tdnnf2 dim=8\n", {"net.config:1:", "is xconfig", "nnet3-xconfig"});
}

TEST_F(ConfigRow, CycleWithinOneFrame) {
  for (const std::string input : {"Sum(hidden, back)", "Sum(hidden, IfDefined(back))"}) {
    Rejects(Edited("input=hidden", "input=" + input) + "component-node name=back component=relu input=relu\n",
            {"net.config:5:", "cycle", "relu, back"});
  }
}

TEST_F(ConfigRow, RecurrenceWithoutAStart) {
  Rejects(Edited("input=hidden", "input=Sum(hidden, Offset(relu, -1))"), {"net.config:5:", "node 'relu'", "IfDefined"});
}

TEST_F(ConfigRow, EnormousOffset) {
  Rejects(Reading("Offset(input, 100000000)"), {"net.config:3:", "100000000", "-10000 to 10000"});
  Rejects(Edited("-1,0,1", "-1,0,100000000"), {"net.config:2:", "100000000", "at most 10000"});
}

TEST_F(ConfigRow, RoundingToZero) { Rejects(Reading("Round(input, 0)"), {"net.config:3:", "Round", "period from 1"}); }

TEST_F(ConfigRow, TooLargeForMemory) {
  Rejects(Edited("input-dim=24 output-dim=7", "input-dim=1000000 output-dim=2000000"),
          {"net.config:6:", "component 'final'", "8 TB of memory"});
}

TEST_F(ConfigRow, BottomlessDescriptor) { Rejects(Nested(100000), {"net.config:3:", "nested", "limit of 1000"}); }

TEST_F(ConfigRow, EmptyFileOrFolder) {
  Rejects("", {"net.config", "empty"});
  Rejects("# nothing yet\n\n", {"net.config", "empty"});
  Refused("nnet3-init . result", {"it is a directory"});
  MakeModel();
  Same("cp net.raw result", "nnet3-init net.raw net.config result");
}

TEST_F(ConfigRow, NoOutputNode) {
  work_.Write("net.config", Edited("output-node name=output input=softmax\n", ""));
  work_.Write("net.raw", Warned("nnet3-init net.config result", {"node 'softmax'", "not used"}).result);
  EXPECT_THAT(work_.Run("nnet3-info net.raw").out, Mentions("component-node name=softmax"));
}

}  // namespace
}  // namespace doppio::testing
