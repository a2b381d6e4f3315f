#include <malloc.h>

#include <array>
#include <limits>
#include <memory>

#include "api/doppio.h"
#include "api/models.h"
#include "support/data.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;
using Result = std::unique_ptr<const DoppioResult, void (*)(const DoppioResult*)>;

class CInterface : public ::testing::Test {
 protected:
  void SetUp() override {
    ASSERT_EQ(doppio_model_open(Models().Path("model").c_str(), &options_, &model_), DOPPIO_OK) << doppio_last_error();
    ASSERT_EQ(doppio_stream_open(model_, 0, &stream_), DOPPIO_OK);
  }

  void TearDown() override {
    doppio_stream_free(stream_);
    doppio_model_free(model_);
  }

  template <typename Function>
  static Result Take(Function function, DoppioStream* stream) {
    const DoppioResult* result = nullptr;
    EXPECT_EQ(function(stream, &result), DOPPIO_OK) << doppio_last_error();
    return {result, doppio_result_free};
  }

  void Accept(const std::vector<int16_t>& samples) {
    ASSERT_EQ(doppio_stream_accept_int16(stream_, samples.data(), samples.size()), DOPPIO_OK) << doppio_last_error();
  }

  static void ExpectFailure(DoppioStatus status, DoppioStatus expected, const char* cause) {
    EXPECT_EQ(status, expected);
    EXPECT_THAT(doppio_last_error(), Mentions(cause));
  }

  DoppioOptions options_{.size = sizeof(DoppioOptions), .threads = 1};
  DoppioModel* model_ = nullptr;
  DoppioStream* stream_ = nullptr;
};

TEST_F(CInterface, AStreamOutlivesItsModelAndGivesSentencesWithTimes) {
  doppio_model_free(std::exchange(model_, nullptr));
  ASSERT_EQ(doppio_stream_set_alternatives(stream_, 2), DOPPIO_OK);
  Accept(Speak({"cab be", "dec ace", "bad cab"}));
  EXPECT_THAT(Take(doppio_stream_partial, stream_)->text, ::testing::StartsWith("cab be dec ace bad"));
  const Result first = Take(doppio_stream_next, stream_);
  EXPECT_STREQ(Take(doppio_stream_next, stream_)->text, "dec ace");
  EXPECT_EQ(Take(doppio_stream_next, stream_), nullptr);
  EXPECT_STREQ(Take(doppio_stream_flush, stream_)->text, "bad cab");
  doppio_stream_free(std::exchange(stream_, nullptr));

  ASSERT_EQ(first->num_words, 2);
  EXPECT_STREQ(first->words[1].text, "be");
  EXPECT_NEAR(first->words[1].begin, SpeakTones("cab be", 8000, 1).times[1].first, 0.15);
  ASSERT_GE(first->num_alternatives, 1);
  EXPECT_STREQ(first->alternatives[0]->text, "cab be");
}

TEST_F(CInterface, FilesFloatsAndBatchesAgree) {
  const std::vector<int16_t> samples = Speak({"bad ace"});
  const Workspace work;
  const std::string path = work.Write("a.wav", WavBytes(Vector(samples.begin(), samples.end()), 8000));
  const DoppioResult* of_file = nullptr;
  ASSERT_EQ(doppio_model_transcribe(model_, path.c_str(), &of_file), DOPPIO_OK);
  const Result expected(of_file, doppio_result_free);
  EXPECT_STREQ(expected->text, "bad ace");

  std::vector<float> floats(samples.begin(), samples.end());
  for (float& sample : floats) sample /= 32768;
  std::array<DoppioStream*, 2> streams{stream_};
  ASSERT_EQ(doppio_stream_open(model_, 8000, &streams[1]), DOPPIO_OK);
  EXPECT_EQ(doppio_stream_queue_int16(streams[0], samples.data(), samples.size()), DOPPIO_OK);
  EXPECT_EQ(doppio_stream_queue_float(streams[1], floats.data(), floats.size()), DOPPIO_OK);
  EXPECT_STREQ(Take(doppio_stream_partial, stream_)->text, "");
  EXPECT_EQ(doppio_streams_advance(streams.data(), 2), DOPPIO_OK);
  EXPECT_THAT(Take(doppio_stream_partial, stream_)->text, Mentions("bad"));
  for (DoppioStream* stream : streams) EXPECT_NEAR(Take(doppio_stream_flush, stream)->cost, expected->cost, 1e-2);
  doppio_stream_free(streams[1]);
}

TEST_F(CInterface, EndpointsFollowTheirSettings) {
  const auto sentences = [&](float scale, float after_speech) {
    EXPECT_EQ(doppio_stream_set_endpoints(stream_, scale, 0, after_speech, 0), DOPPIO_OK);
    Accept(Speak({"cab", "be", "ace"}));
    int count = 0;
    while (Take(doppio_stream_next, stream_)) ++count;
    Take(doppio_stream_flush, stream_);
    return count;
  };
  EXPECT_THAT((std::array{sentences(0, 0), sentences(10, 0), sentences(0, 4), sentences(0.25, 4)}),
              ElementsAre(2, 0, 0, 2));

  int32_t at_endpoint = 0;
  EXPECT_EQ(doppio_stream_set_endpoints(stream_, 0, 1, 0, 0), DOPPIO_OK);
  for (const int32_t expected : {0, 1}) {
    Accept(std::vector<int16_t>(7000));
    EXPECT_EQ(doppio_stream_at_endpoint(stream_, &at_endpoint), DOPPIO_OK);
    EXPECT_EQ(at_endpoint, expected);
  }
}

TEST_F(CInterface, AGrammarLeavesItsModelAsItWasAndLogsWhatItLacks) {
  std::string log;
  options_.log = [](void* data, int32_t level, const char* message) {
    if (level == DOPPIO_LOG_WARNING) *static_cast<std::string*>(data) += message;
  };
  options_.log_data = &log;
  TearDown();
  SetUp();
  const std::array phrases{"cab", "zebra"};
  DoppioModel* restricted = nullptr;
  DoppioStream* stream = nullptr;
  ASSERT_EQ(doppio_model_with_grammar(model_, phrases.data(), 2, &restricted), DOPPIO_OK);
  ASSERT_EQ(doppio_stream_open(restricted, 0, &stream), DOPPIO_OK);
  doppio_model_free(restricted);
  EXPECT_THAT(log, Mentions("zebra"));
  Accept(Speak({"dec cab"}));
  EXPECT_STREQ(Take(doppio_stream_flush, stream_)->text, "dec cab");
  doppio_stream_free(std::exchange(stream_, stream));
  Accept(Speak({"dec cab"}));
  EXPECT_THAT(Take(doppio_stream_flush, stream_)->text, ::testing::MatchesRegex("(cab )*cab"));
}

TEST_F(CInterface, MisuseGivesErrorsAndSpoilsNothing) {
  DoppioModel* model = model_;
  ExpectFailure(doppio_model_open("/nowhere", nullptr, &model), DOPPIO_NOT_FOUND, "/nowhere");
  EXPECT_EQ(model, nullptr);
  ExpectFailure(doppio_model_open(nullptr, nullptr, &model), DOPPIO_BAD_SETTING, "NULL");
  ExpectFailure(doppio_model_open("x", nullptr, nullptr), DOPPIO_BAD_SETTING, "NULL");
  const DoppioOptions unsized{};
  ExpectFailure(doppio_model_open("x", &unsized, &model), DOPPIO_BAD_SETTING, "sizeof");
  const char* const phrase = nullptr;
  ExpectFailure(doppio_model_with_grammar(model_, &phrase, 1, &model), DOPPIO_BAD_SETTING, "a phrase");
  ExpectFailure(doppio_model_with_grammar(model_, nullptr, 0, &model), DOPPIO_BAD_INPUT, "no word");
  const DoppioResult* result = nullptr;
  ExpectFailure(doppio_model_transcribe(model_, "/no.wav", &result), DOPPIO_NOT_FOUND, "/no.wav");
  DoppioStream* stream = nullptr;
  for (const int32_t rate : {-1, 10, std::numeric_limits<int32_t>::max()})
    ExpectFailure(doppio_stream_open(model_, rate, &stream), DOPPIO_BAD_SETTING, "sample rate");
  ExpectFailure(doppio_stream_flush(nullptr, &result), DOPPIO_BAD_SETTING, "the stream");
  ExpectFailure(doppio_stream_accept_int16(stream_, nullptr, 1), DOPPIO_BAD_SETTING, "the samples");
  ExpectFailure(doppio_stream_set_endpoints(stream_, NAN, 0, 0, 0), DOPPIO_BAD_SETTING, "endpoints");
  const std::array twice{stream_, stream_};
  ExpectFailure(doppio_streams_advance(twice.data(), 2), DOPPIO_BAD_SETTING, "twice");
  std::vector<float> spoilt(100'000, 0.5F);
  spoilt.back() = NAN;
  ExpectFailure(doppio_stream_accept_float(stream_, spoilt.data(), spoilt.size()), DOPPIO_BAD_INPUT, "sample 99999");

  EXPECT_STREQ(Take(doppio_stream_cut, stream_)->text, "");
  Accept(Speak({"ace"}));
  const Result after = Take(doppio_stream_flush, stream_);
  ASSERT_STREQ(after->text, "ace");
  EXPECT_LT(after->words[0].begin, 1);
  EXPECT_STREQ(Take(doppio_stream_flush, stream_)->text, "");
}

TEST_F(CInterface, ASpeakerVectorDependsOnItsOwnSentence) {
  DoppioSpeakerModel* speakers = nullptr;
  ASSERT_EQ(doppio_speaker_model_open(Models().Path("speakers").c_str(), nullptr, &speakers), DOPPIO_OK);
  ASSERT_EQ(doppio_stream_set_speaker_model(stream_, speakers), DOPPIO_OK);
  doppio_speaker_model_free(speakers);
  Accept(Speak({"cab be bad cab", "dec dec ace dec", "cab be bad cab", "be"}));
  std::vector<Matrix> vectors;
  while (const Result sentence = Take(doppio_stream_next, stream_))
    vectors.emplace_back(1, 6, Vector(sentence->speaker, sentence->speaker + sentence->speaker_dim));
  ASSERT_EQ(vectors.size(), 3);
  EXPECT_LT(2 * RelativeError(vectors[2], vectors[0]), RelativeError(vectors[1], vectors[0]));
  EXPECT_EQ(Take(doppio_stream_flush, stream_)->speaker_dim, 0);

  Models().Run("cp -r speakers odd; echo '[ 1 2 ]' >odd/mean.vec");
  ExpectFailure(doppio_speaker_model_open(Models().Path("odd").c_str(), nullptr, &speakers), DOPPIO_BAD_INPUT,
                "mean.vec has 2");
}

// Under AddressSanitizer these counts stand still, and its own check finds leaks.
TEST_F(CInterface, ManyStreamsLeakNothing) {
  const std::vector<int16_t> samples = Speak({"be"});
  const auto in_use_after = [&](int count) {
    for (int i = 0; i < count; ++i) {
      doppio_stream_free(stream_);
      EXPECT_EQ(doppio_stream_open(model_, 0, &stream_), DOPPIO_OK);
      if (i % 1000 == 0) Accept(samples);
    }
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  const size_t before = in_use_after(1100);
  EXPECT_LT(in_use_after(100'000), before + 100'000);
}

}  // namespace
}  // namespace doppio::testing
