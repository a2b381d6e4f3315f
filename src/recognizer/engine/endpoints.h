#pragma once

namespace doppio::recognizer {

// When a pause ends a sentence. Times are in seconds, and 0 leaves the model's own.
struct Endpoints {
  float pause_scale = 0;    // Multiplies the pauses that end speech.
  float before_speech = 0;  // The silence that counts as an endpoint though nothing has been said.
  float after_speech = 0;   // The pause that ends a complete sentence; a doubtful one waits up to a second more.
  float longest = 0;        // A sentence that has lasted this long ends at the next short pause.
};

}  // namespace doppio::recognizer
