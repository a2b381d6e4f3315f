#!/usr/bin/env bash
# Runs the test programs that have a label, lists the reasons of skipped tests, and counts single tests.
# With DOPPIO_SKIPS=expected, a test fails if it is skipped for a reason that is not a line of tests/expected-skips.txt.
#
# usage: tools/run-tests.sh <build folder> <unit|oracle|sanitized> <jobs>
set -euo pipefail

build=$1
log=$build/Testing/Temporary/LastTest.log
rm -f "$log"

status=0
ctest --test-dir "$build" --label-regex "^$2\$" --parallel "$3" --output-on-failure --no-tests=error --timeout 1200 ||
  status=$?

[[ ! -f $log ]] || awk -v strict="${DOPPIO_SKIPS:-}" '
  FNR == NR { expected[$0]; next }
  skipped_at != "" {
    surprise = strict == "expected" && !($0 in expected)
    surprises += surprise
    skips[skipped_at " " $0 (surprise ? " (not in tests/expected-skips.txt)" : "")]++
    skipped_at = ""
  }
  /: Skipped$/ { skipped_at = $1 }
  /^\[==========\] [0-9]+ tests? from .* ran/ { ran += $2 }
  /^\[  PASSED  \] [0-9]+ test/ { passed += $4 }
  /^\[  SKIPPED \] [0-9]+ test/ { skipped += $4 }
  /^<end of output>/ { programs++ }
  /^\[  PASSED  \]/ { finished++ }
  END {
    for (reason in skips) print "Skipped " skips[reason] " at " reason
    printf "%d passed, %d failed, %d skipped\n", passed, ran - passed - skipped + programs - finished + surprises,
      skipped - surprises
    exit surprises > 0
  }
' "$(dirname "$0")/../tests/expected-skips.txt" "$log" || status=1
exit "$status"
