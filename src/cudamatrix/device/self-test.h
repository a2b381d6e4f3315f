// A quick run of every launcher, every hand-written GPU kernel and every kind of library call, on fixed numbers.
#pragma once

#include <string>
#include <utility>
#include <vector>

namespace doppio::cudamatrix {

using SelfTestResults = std::vector<std::pair<std::string, std::vector<double>>>;

// On the active device, in full precision.
SelfTestResults RunSelfTest();

// Fails, naming the first result that differs.
void CompareSelfTests(const SelfTestResults& found, const SelfTestResults& expected);

}  // namespace doppio::cudamatrix
