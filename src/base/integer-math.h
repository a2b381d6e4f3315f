#pragma once

namespace doppio {

// Division and remainder that round toward minus infinity, as frame arithmetic needs. The divisor is positive.
template <typename T>
constexpr T FloorDiv(T value, T divisor) {
  return value / divisor - (value % divisor < 0 ? 1 : 0);
}

template <typename T>
constexpr T FloorMod(T value, T divisor) {
  return value - FloorDiv(value, divisor) * divisor;
}

template <typename T>
constexpr T CeilDiv(T value, T divisor) {
  return FloorDiv<T>(value + divisor - 1, divisor);
}

template <typename T>
constexpr T RoundUp(T value, T multiple) {
  return CeilDiv(value, multiple) * multiple;
}

}  // namespace doppio
