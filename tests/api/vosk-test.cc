// What a comparison with Vosk cannot show: the calls that its package lacks, and those that would crash it.

#include <array>

#include "api/models.h"
#include "api/vosk/functions.h"
#include "support/expect.h"

namespace doppio::testing {
namespace {

using ::testing::ElementsAre;

class Vosk : public ::testing::Test {
 protected:
  void SetUp() override {
    vosk_set_log_level(-3);
    model_ = vosk_model_new(Models().Path("model").c_str());
    recognizer_ = vosk_recognizer_new(model_, 8000);
    ASSERT_NE(recognizer_, nullptr);
  }

  void TearDown() override {
    vosk_model_free(model_);
    vosk_recognizer_free(recognizer_);
  }

  static std::string_view BytesOf(const std::vector<int16_t>& samples) {
    return {reinterpret_cast<const char*>(samples.data()), 2 * samples.size()};
  }

  std::vector<std::string> Results(const std::vector<int16_t>& samples, int bytes_at_once = 2000) {
    std::vector<std::string> results;
    for (size_t first = 0; first < 2 * samples.size(); first += bytes_at_once) {
      const std::string_view piece = BytesOf(samples).substr(first, bytes_at_once);
      const int status = vosk_recognizer_accept_waveform(recognizer_, piece.data(), static_cast<int>(piece.size()));
      EXPECT_GE(status, 0);
      if (status == 1) results.emplace_back(vosk_recognizer_result(recognizer_));
    }
    results.emplace_back(vosk_recognizer_final_result(recognizer_));
    return results;
  }

  std::vector<std::string> FreshResults(const std::vector<int16_t>& samples, int bytes_at_once) {
    vosk_recognizer_free(std::exchange(recognizer_, vosk_recognizer_new(model_, 8000)));
    vosk_recognizer_set_words(recognizer_, 1);
    return Results(samples, bytes_at_once);
  }

  VoskModel* model_ = nullptr;
  VoskRecognizer* recognizer_ = nullptr;
};

TEST_F(Vosk, SamplesMayComeInAnyFormAndBeCutAnywhere) {
  const std::vector<int16_t> samples = Speak({"cab be", "dec"});
  const std::vector<std::string> expected = FreshResults(samples, 2000);
  EXPECT_THAT(expected, ElementsAre(Mentions("\"text\" : \"cab be\""), Mentions("\"text\" : \"dec\"")));
  EXPECT_EQ(FreshResults(samples, 1001), expected);

  vosk_model_free(std::exchange(model_, nullptr));
  vosk_recognizer_set_words(recognizer_, 0);
  const std::vector<float> floats(samples.begin(), samples.end());
  const auto count = static_cast<int>(samples.size());
  EXPECT_EQ(vosk_recognizer_accept_waveform_s(recognizer_, samples.data(), count), 0);
  EXPECT_STREQ(vosk_recognizer_final_result(recognizer_), "{\n  \"text\" : \"cab be dec\"\n}");
  EXPECT_EQ(vosk_recognizer_accept_waveform_f(recognizer_, floats.data(), count), 0);
  EXPECT_STREQ(vosk_recognizer_final_result(recognizer_), "{\n  \"text\" : \"cab be dec\"\n}");
}

TEST_F(Vosk, TheEndpointerCanBeMadePatient) {
  const std::vector<int16_t> samples = Speak({"cab", "be"});
  vosk_recognizer_set_endpointer_delays(recognizer_, 10, 4, 30);
  EXPECT_THAT(Results(samples), ElementsAre(Mentions("cab be")));
  vosk_recognizer_set_endpointer_mode(recognizer_, 1);
  EXPECT_THAT(Results(samples), ElementsAre(Mentions("cab"), Mentions("be")));
}

TEST_F(Vosk, BatchesGiveThePlainResults) {
  const std::array audio{Speak({"cab be", "dec"}), Speak({"ace", "bad bad", "be"})};
  VoskBatchModel* model = vosk_batch_model_new(Models().Path("model").c_str());
  const std::array recognizers{vosk_batch_recognizer_new(model, 8000), vosk_batch_recognizer_new(model, 8000)};
  for (size_t first = 0; first < 2 * audio[1].size(); first += 8001) {
    for (int i = 0; i < 2; ++i) {
      const std::string_view piece = BytesOf(audio[i]).substr(std::min(first, 2 * audio[i].size()), 8001);
      vosk_batch_recognizer_accept_waveform(recognizers[i], piece.data(), static_cast<int>(piece.size()));
    }
    if (first % 2 == 0) vosk_batch_model_wait(model);
  }
  vosk_batch_model_free(model);
  for (int i = 0; i < 2; ++i) {
    EXPECT_EQ(vosk_batch_recognizer_get_pending_chunks(recognizers[i]), 0);
    vosk_batch_recognizer_finish_stream(recognizers[i]);
    std::vector<std::string> results;
    for (; *vosk_batch_recognizer_front_result(recognizers[i]) != '\0'; vosk_batch_recognizer_pop(recognizers[i]))
      results.emplace_back(vosk_batch_recognizer_front_result(recognizers[i]));
    EXPECT_EQ(results, FreshResults(audio[i], 2000));
    vosk_batch_recognizer_set_nlsml(recognizers[i], 1);
    vosk_batch_recognizer_finish_stream(recognizers[i]);
    EXPECT_THAT(vosk_batch_recognizer_front_result(recognizers[i]), Mentions("<interpretation"));
    vosk_batch_recognizer_accept_waveform(recognizers[i], "left waiting", 12);
    vosk_batch_recognizer_free(recognizers[i]);
  }
}

// In a process of its own, since a program cannot take the wish for a GPU back.
TEST_F(Vosk, BatchesRunOnTheGpuIfThereIsOne) {
  const std::vector<int16_t> audio = Speak({"cab be", "dec"});
  const auto run = [&] {
    vosk_set_log_level(0);
    vosk_gpu_init();
    VoskBatchModel* model = vosk_batch_model_new(Models().Path("model").c_str());
    const std::array recognizers{vosk_batch_recognizer_new(model, 8000), vosk_batch_recognizer_new(model, 8000)};
    for (VoskBatchRecognizer* each : recognizers)
      vosk_batch_recognizer_accept_waveform(each, BytesOf(audio).data(), static_cast<int>(BytesOf(audio).size()));
    vosk_batch_model_wait(model);
    for (VoskBatchRecognizer* each : recognizers) {
      vosk_batch_recognizer_finish_stream(each);
      for (; *vosk_batch_recognizer_front_result(each) != '\0'; vosk_batch_recognizer_pop(each))
        std::fputs(vosk_batch_recognizer_front_result(each), stderr);
      vosk_batch_recognizer_free(each);
    }
    vosk_batch_model_free(model);
    std::exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const std::string device = std::getenv("DOPPIO_CUDA_MODULE") != nullptr ? "Using Emulated card" : "Using ";
  EXPECT_EXIT(run(), ::testing::ExitedWithCode(0), device + R"((.*"text" : "cab be".*"text" : "dec"){2})");
}

TEST_F(Vosk, WordsStayTextInJsonAndXml) {
  Models().Run(R"(echo 'e<"&\b D E C' >odd.txt; echo dec >dec.txt
                  nnet3-update-graph --remove=dec.txt --words=odd.txt own marked)");
  vosk_model_free(std::exchange(model_, vosk_model_new(Models().Path("marked").c_str())));
  EXPECT_THAT(FreshResults(Speak({"dec"}), 2000), ElementsAre(Mentions(R"("text" : "e<\"&\\b")")));
  vosk_recognizer_set_max_alternatives(recognizer_, 1);
  vosk_recognizer_set_nlsml(recognizer_, 1);
  EXPECT_THAT(Results(Speak({"dec"})), ElementsAre(Mentions(R"(<instance>e&lt;"&amp;\b</instance>)")));
}

TEST_F(Vosk, MisuseGivesErrorsAndSpoilsNothing) {
  EXPECT_EQ(vosk_model_new(nullptr), nullptr);
  EXPECT_EQ(vosk_spk_model_new("/nowhere"), nullptr);
  EXPECT_EQ(vosk_batch_model_new("/nowhere"), nullptr);
  EXPECT_EQ(vosk_text_processor_new("a", "b"), nullptr);
  EXPECT_EQ(vosk_model_find_word(model_, nullptr), -1);
  EXPECT_EQ(vosk_recognizer_new(nullptr, 8000), nullptr);
  EXPECT_EQ(vosk_recognizer_new_spk(model_, 8000, nullptr), nullptr);
  for (const float rate : {0.0F, -1.0F, 1e20F, NAN}) EXPECT_EQ(vosk_recognizer_new(model_, rate), nullptr);
  for (const char* grammar : std::array<const char*, 5>{"", "{}", "[1]", "[\"zebra\"]", nullptr})
    EXPECT_EQ(vosk_recognizer_new_grm(model_, 8000, grammar), nullptr);
  EXPECT_EQ(vosk_recognizer_result(nullptr), nullptr);
  EXPECT_EQ(vosk_batch_recognizer_front_result(nullptr), nullptr);
  EXPECT_EQ(vosk_batch_recognizer_get_pending_chunks(nullptr), -1);
  vosk_recognizer_set_words(nullptr, 1);
  vosk_batch_model_wait(nullptr);
  EXPECT_EQ(vosk_recognizer_accept_waveform(nullptr, "ab", 2), -1);
  EXPECT_EQ(vosk_recognizer_accept_waveform(recognizer_, nullptr, 2), -1);
  EXPECT_EQ(vosk_recognizer_accept_waveform(recognizer_, "ab", -2), -1);
  const float not_a_number = NAN;
  EXPECT_EQ(vosk_recognizer_accept_waveform_f(recognizer_, &not_a_number, 1), -1);

  EXPECT_EQ(vosk_recognizer_accept_waveform(recognizer_, nullptr, 0), 0);
  vosk_recognizer_set_grm(recognizer_, "[\"cab\"]");
  EXPECT_EQ(vosk_recognizer_accept_waveform(recognizer_, nullptr, 0), -1);
  vosk_recognizer_set_endpointer_mode(recognizer_, 4);
  EXPECT_EQ(vosk_recognizer_accept_waveform(recognizer_, nullptr, 0), -1);
  EXPECT_THAT(Results(Speak({"dec"})), ElementsAre(Mentions("\"dec\"")));
}

TEST(VoskLibrary, ExportsNothingElse) {
  const std::string names =
      Workspace().Run("nm -D --defined-only -j \"$(dirname \"$(command -v nnet3-fit)\")/../lib/vosk/libvosk.so\"").out;
  EXPECT_THAT(names, ::testing::MatchesRegex("(vosk_[a-z_]+\n){41}"));
}

}  // namespace
}  // namespace doppio::testing
