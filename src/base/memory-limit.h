// Refusing a size before it is allocated.
#pragma once

namespace doppio {

// In bytes: the least of the machine's memory, its container's, and the limits that ulimit sets.
double MemoryLimit();

// Fails, with both amounts, if this is above the limit.
void CheckMemoryFor(double bytes);

}  // namespace doppio
